package cli

import (
	"cmp"
	"sync"

	"mcpdig/internal/config"
	"mcpdig/internal/history"
	"mcpdig/internal/verdict"
)

// loadConfig reads the files once for each value of --config, which a replay may change.
func (a *app) loadConfig() (*config.Config, error) {
	named := a.configFile
	load, _ := a.configs.LoadOrStore(named, sync.OnceValues(func() (*config.Config, error) { return config.Load(named) }))
	return load.(func() (*config.Config, error))()
}

// historyPolicy says whether calls are recorded, and how many are kept.
func (a *app) historyPolicy() (on bool, limits history.Limits, err error) {
	limits = history.DefaultLimits
	c, err := a.loadConfig()
	if err != nil {
		return false, limits, err
	}
	limits.Age, limits.Size = cmp.Or(c.History.MaxAge, limits.Age), cmp.Or(c.History.MaxSize, limits.Size)
	return !c.History.Off, limits, nil
}

// dialects returns the user's own. It is checkEnvelope that reports a config which cannot be read.
func (a *app) dialects() []verdict.Dialect {
	if c, err := a.loadConfig(); err == nil {
		return c.Dialects
	}
	return nil
}

func (a *app) checkEnvelope(name string) error {
	c, err := a.loadConfig()
	if err != nil {
		return err
	}
	return verdict.CheckEnvelope(name, c.Dialects)
}

// flagSettings returns what the command line says of the settings that an entry can hold.
func (a *app) flagSettings() config.Settings {
	return config.Settings{
		TokenEnv: a.tokenEnv, SignIn: a.signIn.SignIn, Protocol: a.protocol, Transport: a.transport, Envelope: a.envelope,
		TLS: config.TLS{CACert: a.tls.caFile, Cert: a.tls.certFile, Key: a.tls.keyFile, Insecure: a.tls.insecure},
	}
}

// turnedOff reports whether a switch was given as false, which its value cannot tell from not given.
func (a *app) turnedOff(name string) bool {
	flag := a.shared.link.Lookup(name)
	return flag.Changed && flag.Value.String() == "false"
}
