package rawjson

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/tidwall/gjson"
)

// A tool's reply is mostly one huge string, which gjson reads byte by byte and
// copies twice. Here it is read a word at a time, and copied at most once.
const word = 8

// plainBytes counts the bytes of a word that come before any quote, backslash or control code.
func plainBytes(w uint64) int {
	const each = 0x0101010101010101
	// A byte's top bit turns on when subtracting takes it below zero.
	special := ((w ^ each*'"') - each) | ((w ^ each*'\\') - each) | (w - each*' ')
	return bits.TrailingZeros64(special&^w&(each*0x80)) / 8
}

func wordAt(text string, i int) uint64 { return binary.LittleEndian.Uint64([]byte(text[i : i+word])) }

// stringEnd also says whether the string is sound: closed, with known escapes and no control code.
func stringEnd(text string, start int) (end int, sound bool) {
	sound = true
	for i := start + 1; i < len(text); {
		if i+word <= len(text) {
			plain := plainBytes(wordAt(text, i))
			if plain == word {
				i += word
				continue
			}
			i += plain
		}
		switch c := text[i]; c {
		case '"':
			return i + 1, sound
		case '\\':
			if escapes[at(text, i+1)] == 0 {
				_, known := codeUnit(text[i:])
				sound = sound && known
			}
			i += 2
		default:
			sound = sound && c >= ' '
			i++
		}
	}
	return len(text), false
}

// Parse is gjson.Parse.
func (v Value) Parse() gjson.Result {
	if len(v) < 2 || v[0] != '"' || v[len(v)-1] != '"' {
		return gjson.Parse(string(v))
	}
	return gjson.Result{Type: gjson.String, Raw: string(v), Str: unescape(string(v[1 : len(v)-1]))}
}

func unescape(text string) string {
	if strings.IndexByte(text, '\\') < 0 {
		return text
	}
	// No escape is shorter than what it stands for, so size never overtakes i.
	out, size := make([]byte, len(text)), 0
	for i := 0; i < len(text); {
		if i+word <= len(text) {
			w := wordAt(text, i)
			binary.LittleEndian.PutUint64(out[size:], w)
			plain := plainBytes(w)
			if plain == word {
				i, size = i+word, size+word
				continue
			}
			i, size = i+plain, size+plain
		}
		if text[i] != '\\' {
			out[size] = text[i]
			i, size = i+1, size+1
		} else if c := escapes[at(text, i+1)]; c != 0 {
			out[size] = c
			i, size = i+2, size+1
		} else if r, length := unicodeEscape(text[i:]); length > 0 {
			i, size = i+length, size+utf8.EncodeRune(out[size:], r)
		} else {
			i++
		}
	}
	return unsafe.String(unsafe.SliceData(out), size) // nothing else holds out
}

var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

const unitLength = len(`\u0000`)

// unicodeEscape reads one escape, or two where they are a surrogate pair. Its length is 0 if there is none.
func unicodeEscape(text string) (r rune, length int) {
	r, ok := codeUnit(text)
	if !ok {
		return 0, 0
	}
	if utf16.IsSurrogate(r) {
		low, _ := codeUnit(text[unitLength:])
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, 2 * unitLength
		}
	}
	return r, unitLength
}

func codeUnit(text string) (unit rune, ok bool) {
	if len(text) < unitLength || text[:2] != `\u` {
		return 0, false
	}
	n, err := strconv.ParseUint(text[2:unitLength], 16, 16)
	return rune(n), err == nil
}
