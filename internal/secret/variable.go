package secret

// NamedVariable reports whether a variable of this name holds a credential, as AddEnv judges it.
func NamedVariable(name string) bool { return namedSetting(name) }
