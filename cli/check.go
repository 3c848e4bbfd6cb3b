package cli

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpdig/internal/check"
	"mcpdig/internal/report"
	"mcpdig/internal/shellword"
	"mcpdig/internal/suggest"
	"mcpdig/oauth"
)

// checkPatience is how long a probe waits, unless --timeout is given.
const checkPatience = 5 * time.Second

func (a *app) checkCommand(f flagSets) *cobra.Command {
	var reports reportOptions
	options := check.Options{Patience: checkPatience}
	command := &cobra.Command{
		Use:   "check SERVER",
		Short: "Grade how a server fails, against the specification",
		Long: `Send a server what it should refuse, and compare each reply with the specification:
malformed JSON, a batch, unknown names, mismatched headers, an unsupported revision,
a foreign Origin, no token and a bad one. Its sign-in metadata and its tools' schemas,
names and annotations are read too. No tool is called.

A broken MUST is an error, and exits 1. Warnings and advice exit 0.
One revision is checked: the newest that the server has, or that of --protocol.`,
		Example: `  mcpdig check demo --all
  mcpdig check demo --protocol 2025-11-25 --oversize
  mcpdig check 'stdio:mcpdig demo --stdio --break unknown-tool,tool-name' --ignore tool-name`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("timeout") {
				options.Patience = time.Duration(a.timeout)
			}
			options.Spell = func(c check.Command) string { return a.spellProbe(command, f.server, args[0], c) }
			return a.check(command, args[0], options, reports)
		},
	}
	command.Flags().StringSliceVar(&options.Ignore, "ignore", nil, "leave out the rules with these `IDS`, and send nothing for them")
	command.Flags().BoolVar(&options.Oversize, "oversize", false, "send a body of 8 MiB too")
	_ = command.RegisterFlagCompletionFunc("ignore", completeRules) // the flag exists
	return with(command, f.data, reports.flags(), f.server)
}

func (a *app) check(command *cobra.Command, server string, options check.Options, reports reportOptions) error {
	if err := checkRuleIDs("--ignore", options.Ignore, ruleIDs()); err != nil {
		return err
	}
	if err := a.openReport(reports); err != nil {
		return err
	}
	c, err := a.connect(server)
	if err != nil {
		return err
	}
	transport, _ := c.config.Client.RoundTripper.(*http.Transport)
	options.Call = c.config
	options.Survey = oauth.New(oauth.Config{Server: c.url, Transport: transport, Secrets: a.secrets, Timeout: options.Patience}).Survey

	result := check.Run(command.Context(), options)
	if down := result.Unreachable; down != nil {
		outage := report.Case{Name: "the server answers", Status: report.Outage, Reply: report.ReplyOf(down.Verdict)}
		return cmp.Or(a.report(*down, nil), a.reportToCI(reports, report.Of(report.Suite{Name: c.name, Cases: []report.Case{outage}})))
	}
	a.showSuite(reports, result.Suite)
	err = a.closeReport(reports, result.Suite)
	if result.Locked {
		a.print.Warn("little was checked: the server wants a sign-in, so only its refusal and its metadata were graded\n" +
			"run `" + a.commandLine("login", server) + "`, or pass a token with --token-env, and check again")
	}
	return err
}

func ruleIDs() []string {
	var ids []string
	for _, rule := range check.Rules() {
		ids = append(ids, rule.ID)
	}
	return ids
}

func completeRules(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return ruleIDs(), cobra.ShellCompDirectiveNoFileComp
}

func checkRuleIDs(flag string, given, known []string) error {
	for _, id := range given {
		if slices.Contains(known, id) {
			continue
		}
		hint := "`mcpdig check demo --all` lists the rules"
		if near := suggest.Near(id, known); near != "" {
			hint = "did you mean " + near + "?"
		}
		return fmt.Errorf("%s: no rule has the id %q\n%s", flag, id, hint)
	}
	return nil
}

// spellProbe returns the command that sends a probe again: the user's way to
// the server, with its secrets hidden, and then the probe's own words.
func (a *app) spellProbe(command *cobra.Command, reaching *pflag.FlagSet, server string, c check.Command) string {
	own := slices.Clone(c.Words)
	for _, name := range slices.Sorted(maps.Keys(c.Header)) {
		own = append(own, "-H", strings.TrimSpace(name+": "+c.Header.Get(name)))
	}
	if c.Protocol != "" {
		own = append(own, "--protocol", c.Protocol)
	}
	if c.Transport != "" {
		own = append(own, "--transport", c.Transport)
	}
	words := []string{c.Name, server}
	command.Flags().Visit(func(flag *pflag.Flag) {
		if reaching.Lookup(flag.Name) != nil && headingOf(flag) != outputFlags && !slices.Contains(own, "--"+flag.Name) {
			words = append(words, flagFor(c, flag)...)
		}
	})
	return strings.TrimSpace(a.commandLine(words...) + " " + shellword.Join(own...))
}

// flagFor spells a flag of the user's, less what c overrides.
func flagFor(c check.Command, flag *pflag.Flag) (words []string) {
	replacesToken := c.Header["Authorization"] != nil
	if flag.Name == "token-env" && (replacesToken || c.Name == "login") || headingOf(flag) == signInFlags && replacesToken {
		return nil
	}
	if flag.NoOptDefVal != "" {
		return []string{"--" + flag.Name + strings.TrimSuffix("="+flag.Value.String(), "=true")}
	}
	values := []string{flag.Value.String()}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		values = list.GetSlice()
	}
	for _, value := range values {
		name, _, _ := strings.Cut(value, ":")
		name = http.CanonicalHeaderKey(name)
		if flag.Name != "header" || c.Header[name] == nil && (c.Name != "login" || name != "Authorization") {
			words = append(words, "--"+flag.Name, value)
		}
	}
	return words
}
