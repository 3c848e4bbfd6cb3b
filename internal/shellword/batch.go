package shellword

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf16"
)

const (
	// cmdOptions turns off AutoRun commands and !VAR!, and turns on the substring in percent.
	cmdOptions = "cmd.exe /d /v:off /e:on /s /c "
	// percent is a % that starts no %VAR%. A command line has no escape for it, so
	// it is followed by an empty substring of %cd%, which ends the search for a name.
	percent = "%%cd:~,%"
	// maxCmdLine is the most that cmd.exe reads, in UTF-16 units.
	maxCmdLine = 8191
)

// isBatch reports whether Windows would hand the file to cmd.exe.
func isBatch(path string) bool {
	extension := filepath.Ext(strings.TrimRight(path, ". ")) // Windows drops these from a name
	return strings.EqualFold(extension, ".cmd") || strings.EqualFold(extension, ".bat")
}

// batchLine returns the command line that makes cmd.exe run script with args
// as text. The quoting of os/exec would not do: cmd.exe reads \" as the end of
// a quote, and acts on & | < > ^ and %VAR%.
func batchLine(script string, args []string) (string, error) {
	words := []string{`"` + script + `"`}
	for i, arg := range args {
		if strings.ContainsAny(arg, "\r\n\x00") {
			return "", fmt.Errorf("argument %d holds a line break or a NUL, which cannot be passed to the batch file %s", i+1, script)
		}
		words = append(words, batchQuote(arg))
	}
	line := cmdOptions + `"` + strings.ReplaceAll(strings.Join(words, " "), "%", percent) + `"`
	if len(utf16.Encode([]rune(line))) > maxCmdLine {
		return "", fmt.Errorf("the arguments of the batch file %s pass the %d characters that cmd.exe reads", script, maxCmdLine)
	}
	return line, nil
}

// batchQuote quotes for two readers: cmd.exe, and the program that the script
// passes %* to. A doubled quote is text to the second, and keeps the first inside the quotes.
func batchQuote(arg string) string {
	if arg != "" && !strings.ContainsFunc(arg, needsBatchQuotes) {
		return arg
	}
	parts := strings.Split(arg, `"`)
	for i, part := range parts {
		// Only before a quote is a backslash an escape.
		parts[i] += part[len(strings.TrimRight(part, `\`)):]
	}
	return `"` + strings.Join(parts, `""`) + `"`
}

func needsBatchQuotes(r rune) bool {
	return !strings.ContainsRune(`abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@+\`, r)
}
