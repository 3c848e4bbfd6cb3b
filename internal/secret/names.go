package secret

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync/atomic"
)

// Names are judged by how they end: a secretName or a token_url is no secret.
var (
	secretEndings = []string{
		"password", "passwords", "passwd", "passphrase", "secret", "secrets", "cookie", "cookies",
		"authorization", "credential", "credentials", "jwt", "bearer", "dpop", "dpopproof",
		"apikey", "apikeys", "accesskey", "secretkey", "privatekey", "authkey", "signingkey",
		"encryptionkey", "masterkey", "licensekey", "subscriptionkey",
		"accesstoken", "refreshtoken", "apitoken", "authtoken", "clientassertion", "codeverifier",
	}
	// tokenOwners turn the word "token" into a credential, as in idToken.
	tokenOwners = []string{
		"", "id", "bearer", "session", "security", "secret", "private", "personal", "subject", "actor",
		"bot", "app", "user", "admin", "client", "service", "identity", "jwt", "github", "gitlab", "slack",
	}
	// dataRoles turn "key" and "token" into data anywhere, as in Idempotency-Key.
	dataRoles = []string{
		"page", "next", "prev", "previous", "continuation", "pagination", "cursor", "sync", "skip", "resume",
		"progress", "confirmation", "idempotency", "cache", "public", "sort", "partition", "primary",
		"object", "project", "issue", "routing",
	}
	// fillers say nothing of what a name holds, as in password_confirm.
	fillers = []string{"value", "string", "header", "base", "b", "hex", "pem", "confirm", "confirmation"}
)

// Named reports whether an argument of this name holds a credential.
func Named(name string) bool { return judge(name).argument }

// namedSetting is Named for a header, a URL parameter, a flag or a variable.
func namedSetting(name string) bool { return judge(name).setting }

// A judgement says where a name stands for a credential.
type judgement struct {
	name              string
	argument, setting bool
}

// recent spares judging the same keys in every row and every call. It never grows.
var (
	recent [1024]atomic.Pointer[judgement]
	seed   = maphash.MakeSeed()
)

func judge(name string) *judgement {
	slot := &recent[maphash.String(seed, name)%uint64(len(recent))]
	if j := slot.Load(); j != nil && j.name == name {
		return j
	}
	words := nameWords(name)
	j := &judgement{strings.Clone(name), namedSecret(words), secretSetting(name, words)}
	slot.Store(j)
	return j
}

func namedSecret(words []string) bool {
	joined := strings.Join(words, "")
	if slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(joined, ending) }) {
		return true
	}
	qualifier, last := lastTwo(words)
	return last == "token" && slices.Contains(tokenOwners, qualifier)
}

// In a setting, a key or a token is a credential unless its name says otherwise.
func secretSetting(name string, words []string) bool {
	switch qualifier, last := lastTwo(words); last {
	case "key", "token":
		return !slices.Contains(dataRoles, qualifier)
	case "auth", "pass", "pat", "sig", "signature", "assertion":
		return true
	case "pwd":
		return name != "PWD"
	}
	return namedSecret(words)
}

// namedHeader judges a header that mirrors an argument as that argument.
func namedHeader(name string) bool {
	if argument, ok := mirrored(name); ok {
		return Named(argument)
	}
	return namedSetting(name) && !strings.EqualFold(name, "Access-Control-Allow-Credentials")
}

func mirrored(header string) (argument string, ok bool) {
	const prefix = "mcp-param-"
	if len(header) > len(prefix) && strings.EqualFold(header[:len(prefix)], prefix) {
		return header[len(prefix):], true
	}
	return "", false
}

// nameWords splits a name of any case style into its lower-case words.
func nameWords(name string) []string {
	var words []string
	start := 0
	for i := 0; i <= len(name); i++ {
		letter := i < len(name) && isLower(name[i]|0x20)
		if letter && (i == start || !startsWord(name, i)) {
			continue
		}
		if i > start {
			words = append(words, strings.ToLower(name[start:i]))
		}
		if start = i; !letter {
			start++
		}
	}
	for len(words) > 1 && slices.Contains(fillers, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	return words
}

// startsWord finds the T of idToken and of IDToken.
func startsWord(name string, i int) bool {
	return !isLower(name[i]) && (isLower(name[i-1]) || i+1 < len(name) && isLower(name[i+1]))
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

func lastTwo(words []string) (qualifier, last string) {
	for _, word := range words {
		qualifier, last = last, word
	}
	return qualifier, last
}
