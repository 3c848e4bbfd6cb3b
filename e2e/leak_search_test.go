package e2e

import (
	"encoding/base64"
	"flag"
	"fmt"
	"hash/fnv"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode"

	"mcpdig/internal/rawjson"
)

var leakSeed = flag.Uint64("leak.seed", 20260728, "chooses the markers, and which source meets which reply")

// giveaway is how many characters of a marker in a row count as a leak.
const giveaway = 8

// A sleuth is a user who plants a marker in each credential, and searches for it afterwards.
// The search shares no code with package secret.
type sleuth struct {
	*user
	random *rand.Rand

	mu      sync.Mutex
	markers map[string]string // by kind
	// traces maps each part of a marker that gives it away to its kind.
	traces map[string]string
	// exempt holds the files that are meant to hold credentials.
	exempt map[string]bool
}

func newSleuth(t *testing.T) *sleuth {
	name := fnv.New64()
	name.Write([]byte(t.Name()))
	return &sleuth{
		user: newUser(t), random: rand.New(rand.NewPCG(*leakSeed, name.Sum64())),
		markers: map[string]string{}, traces: map[string]string{}, exempt: map[string]bool{"mcpdig-home/credentials.json": true},
	}
}

// marker returns the credential of a kind. One that is called short is too short to be
// searched for in replies; an argument has characters that every encoding respells.
func (s *sleuth) marker(kind string) string {
	s.mu.Lock()
	marker := s.markers[kind]
	if marker == "" {
		switch marker = s.letters(giveaway); {
		case strings.HasPrefix(kind, "short"):
		case strings.HasSuffix(kind, "argument"):
			marker += s.letters(10) + `"é &` + s.letters(12)
		default:
			marker += s.letters(10) + "/" + s.letters(12)
		}
	}
	s.mu.Unlock()
	return s.adopt(kind, marker)
}

func (s *sleuth) letters(n int) string {
	const alphabet = "ABCDEFGHJKLMNPQRSTVWXYZabcdefghijkmnpqrstvwxyz"
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[s.random.IntN(len(alphabet))]
	}
	return string(text)
}

// adopt takes for a marker a credential that somebody else made.
func (s *sleuth) adopt(kind, marker string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.markers[kind] = marker
	backwards := []rune(marker)
	slices.Reverse(backwards)
	for _, form := range []string{unspell(marker), unspell(string(backwards)), base64.RawStdEncoding.EncodeToString([]byte(marker))} {
		for i := 0; i+giveaway <= len(form); i++ {
			s.traces[form[i:i+giveaway]] = kind
		}
	}
	return marker
}

// variable puts a marker in the environment.
func (s *sleuth) variable(name, kind string) string {
	s.env = append(s.env, name+"="+s.marker(kind))
	return name
}

// input writes a file that holds credentials by the user's own choice.
func (s *sleuth) input(name, content string) string {
	s.write(name, content)
	s.exempt[name] = true
	return name
}

var escapedCharacter = regexp.MustCompile(`\\u[0-9a-fA-F]{4}|%(25)*[0-9a-fA-F]{2}`)

// unspell undoes escapes, and drops what wrapping and quoting put between characters.
func unspell(text string) string {
	text = escapedCharacter.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[len(escape)-2:], 16, 8)
		return string(rune(code))
	})
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return r
	}, text)
}

// kindsIn returns the kinds of marker that text gives away, each with the place.
func (s *sleuth) kindsIn(text string) map[string]string {
	text = unspell(text)
	s.mu.Lock()
	defer s.mu.Unlock()
	found := map[string]string{}
	for i := 0; i+giveaway <= len(text); i++ {
		if kind := s.traces[text[i:i+giveaway]]; kind != "" && found[kind] == "" {
			found[kind] = text[max(0, i-70):i] + "→" + text[i:min(len(text), i+30)]
		}
	}
	return found
}

func (s *sleuth) search(where, text string) {
	s.t.Helper()
	for kind, place := range s.kindsIn(text) {
		s.t.Errorf("the %s leaks at %s in %.300s", kind, place, where)
	}
}

// clean searches what a command printed.
func (s *sleuth) clean(r result) result {
	s.t.Helper()
	s.search(fmt.Sprintf("the output of %q", r.args[1:]), r.stdout+"\n"+r.stderr)
	return r
}

// sweep searches the name and the bytes of every file, and returns the names.
func (s *sleuth) sweep() (names []string) {
	s.t.Helper()
	must(s.t, fs.WalkDir(os.DirFS(s.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !s.exempt[name] {
			content, _ := os.ReadFile(filepath.Join(s.dir, name)) // a journal may be gone by now
			s.search("the file "+name, name+"\n"+string(content))
			names = append(names, name)
		}
		return nil
	}))
	return names
}

// swept is sweep, and checks that a file of each pattern was among them.
func (s *sleuth) swept(patterns ...string) {
	s.t.Helper()
	names := s.sweep()
	for _, pattern := range patterns {
		if !slices.ContainsFunc(names, regexp.MustCompile(pattern).MatchString) {
			s.t.Errorf("no file like %s was there to search, only %q", pattern, names)
		}
	}
}

// respell returns a marker in each way that a server may send it back.
func respell(marker string) []string {
	inJSON := func(text string) string {
		quoted := string(rawjson.Quote(text))
		return strings.ReplaceAll(quoted[1:len(quoted)-1], "/", `\/`)
	}
	var escaped strings.Builder
	for _, r := range marker {
		fmt.Fprintf(&escaped, `\u%04X`, r)
	}
	return []string{marker, inJSON(marker), inJSON(inJSON(marker)), escaped.String(), url.QueryEscape(marker), url.QueryEscape(url.PathEscape(marker))}
}

// echoOf spells markers in every way. It starts with them back to back, so that a cut
// at any of the usual lengths falls inside one.
func (s *sleuth) echoOf(kinds map[string]string) string {
	var plain, all []string
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		if !strings.HasPrefix(kind, "short") {
			s.mu.Lock()
			plain, all = append(plain, s.markers[kind]), append(all, respell(s.markers[kind])...)
			s.mu.Unlock()
		}
	}
	run := strings.Join(plain, ",") + ","
	return strings.Repeat(run, 1+420/len(run)) + strings.Join(all, ",")
}

func TestLeakSearchFindsEverySpellingAndEveryCut(t *testing.T) {
	t.Parallel()
	s := newSleuth(t)
	for _, kind := range []string{"token", "argument"} {
		marker := s.marker(kind)
		for _, text := range append(respell(marker), marker[:giveaway], marker[:4]+"\n  │ "+marker[4:10], base64.StdEncoding.EncodeToString([]byte(marker))) {
			if found := s.kindsIn("before " + text + " after"); found[kind] == "" || len(found) > 1 {
				t.Errorf("%q gives away %q, want the %s", text, found, kind)
			}
		}
	}
}
