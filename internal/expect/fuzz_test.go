package expect

import (
	"testing"

	"mcpdig/internal/rawjson"
)

func FuzzCheck(f *testing.F) {
	f.Add(`a.#(b=="x y").c >= 1e3`, `{"a":[{"b":"x y","c":1000}]}`)
	f.Add(`a matches ^(x+)+$`, `{"a":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxy"}`)
	f.Add(`a:={"b":[1]}`, `{"a":{"b":[1.0]}}`)
	f.Fuzz(func(t *testing.T, text, document string) {
		path, op, value, err := Split(text)
		if err != nil || op == Schema || !rawjson.Valid(document) {
			return
		}
		if p, o, v, err := Split(path + " " + string(op) + " " + value); p != path || o != op || v != value {
			t.Fatalf("%q %q %q reads back as %q %q %q, %v", path, op, value, p, o, v, err)
		}
		met := func(op Op, value string) bool {
			c, err := New(path, op, value, "")
			return err == nil && c.Test(rawjson.Value(document)).Met
		}
		if met(op, value) && op != Absent && op != NotEqual && !met(Exists, "") || met(Equal, value) && met(NotEqual, value) {
			t.Fatal("two checks hold that contradict each other")
		}
	})
}
