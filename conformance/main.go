// Command conformance drives the mcpdig binary, by its public flags alone, on
// behalf of the official MCP conformance suite. See the script beside it.
//
// It does the same in every scenario: it turns the credentials that the suite
// hands over into flags, and then uses everything that the server lists.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/shellword"
)

// handover is what the suite gives a client in MCP_CONFORMANCE_CONTEXT.
type handover struct {
	ClientID     string     `json:"client_id"`
	ClientSecret string     `json:"client_secret"`
	PrivateKey   string     `json:"private_key_pem"`
	WorkloadJWT  string     `json:"valid_jwt"`
	IDPToken     string     `json:"idp_id_token"`
	IDPIssuer    string     `json:"idp_issuer"`
	IDPClientID  string     `json:"idp_client_id"`
	ToolCalls    []toolCall `json:"toolCalls"`
}

type toolCall struct {
	Name      string        `json:"name"`
	Arguments rawjson.Value `json:"arguments"`
}

// clientMetadataURL is the client id that the suite's authorization server expects.
const clientMetadataURL = "https://conformance-test.local/client-metadata.json"

func main() {
	log.SetFlags(0)
	run := drive
	if os.Args[1] == "visit" {
		run = visit
	}
	if err := run(os.Args[len(os.Args)-1]); err != nil {
		log.Fatal(err)
	}
}

// visit stands in for the browser. The suite's authorization server approves at once.
func visit(url string) error {
	response, err := http.Get(url)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func drive(server string) error {
	var given handover
	if err := json.Unmarshal([]byte(cmp.Or(os.Getenv("MCP_CONFORMANCE_CONTEXT"), "{}")), &given); err != nil {
		return err
	}
	home, err := os.MkdirTemp("", "mcpdig-conformance")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	keyFile := filepath.Join(home, "key.pem")
	if err := os.WriteFile(keyFile, []byte(given.PrivateKey), 0o600); err != nil {
		return err
	}
	m := mcpdig{server: server, flags: given.flags(os.Getenv("MCP_CONFORMANCE_SCENARIO"), keyFile), env: []string{
		"MCPDIG_HOME=" + home, "BROWSER=" + shellword.Join(os.Args[0], "visit"),
		"CLIENT_SECRET=" + given.ClientSecret, "ASSERTION=" + cmp.Or(given.WorkloadJWT, given.IDPToken),
	}}
	return m.useEverything(given.ToolCalls)
}

// flags are those that a user with these credentials would give. Only the grant
// and DPoP, which are the user's choice, are taken from the scenario's name.
func (h handover) flags(scenario, keyFile string) []string {
	flags := []string{"--json", "--login", "--capabilities", "elicitation,sampling,roots"}
	add := func(applies bool, more ...string) {
		if applies {
			flags = append(flags, more...)
		}
	}
	add(h.ClientID == "", "--client-metadata-url", clientMetadataURL)
	add(h.ClientID != "", "--client-id", h.ClientID)
	add(h.ClientSecret != "", "--client-secret-env", "CLIENT_SECRET")
	add(h.PrivateKey != "", "--private-key", keyFile)
	add(h.WorkloadJWT != "", "--grant", "jwt-bearer", "--assertion-env", "ASSERTION")
	add(h.IDPToken != "", "--grant", "id-jag", "--assertion-env", "ASSERTION", "--idp-issuer", h.IDPIssuer, "--idp-client-id", h.IDPClientID)
	add(strings.Contains(scenario, "client-credentials"), "--grant", "client-credentials")
	add(strings.Contains(scenario, "dpop"), "--dpop")
	return flags
}

type mcpdig struct {
	server     string
	flags, env []string
}

// run returns the data of the command's verdict.
func (m mcpdig) run(command string, args ...string) (gjson.Result, error) {
	cmd := exec.Command(os.Getenv("MCPDIG"), append(append([]string{command, m.server}, args...), m.flags...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), m.env...), os.Stderr
	verdict, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("mcpdig %s: %w: %s", command, err, verdict)
	}
	return gjson.GetBytes(verdict, "data"), err
}

func (m mcpdig) useEverything(calls []toolCall) error {
	tools, err := m.run("tools")
	if err != nil {
		return err
	}
	if calls == nil {
		calls = callsFor(tools)
	}
	var faults []error
	use := func(command string, args ...string) gjson.Result {
		data, err := m.run(command, args...)
		faults = append(faults, err)
		return data
	}
	for _, call := range calls {
		use("call", call.Name, "--args", string(call.Arguments), "--yes")
	}
	capabilities := use("info").Get("capabilities")
	if capabilities.Get("resources").Exists() {
		for _, uri := range use("resources").Get("#.uri").Array() {
			use("read", uri.Str)
		}
	}
	if capabilities.Get("prompts").Exists() {
		for _, name := range use("prompts").Get("#.name").Array() {
			use("prompt", name.Str)
		}
	}
	return errors.Join(faults...)
}

// callsFor calls each tool with a value for each required argument. An object
// is the first tool's schema, since the suite checks that one survives a round trip.
func callsFor(tools gjson.Result) []toolCall {
	samples := map[string]string{"number": "2", "integer": "2", "boolean": "true", "object": tools.Get("0.inputSchema").Raw}
	var calls []toolCall
	for tool := range tools.Values() {
		arguments := rawjson.Object()
		for _, name := range tool.Get("inputSchema.required").Array() {
			kind := tool.Get("inputSchema.properties." + gjson.Escape(name.Str) + ".type").Str
			arguments = arguments.With(name.Str, rawjson.Value(cmp.Or(samples[kind], `"text"`)))
		}
		calls = append(calls, toolCall{tool.Get("name").Str, arguments})
	}
	return calls
}
