package items_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpdig/internal/items"
	"mcpdig/internal/schema"
	"mcpdig/internal/seeded"
)

const toolSchema = `{"properties":{"n":{"type":"number"},"zip":{"type":"string"},"p":{"type":"object"},
	"l":{"type":"array","items":{"type":"integer"}},
	"to":{"type":"array","items":{"properties":{"id":{"type":"integer"}}}}}}`

func inFolderOfFiles(t testing.TB) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"n.txt": "3", "bom.json": "\ufeff{\"x\":\r\n [1.0]}\r\n", "utf16.txt": "\xff\xfeh\x00\xe9\x00",
		"binary": "\x89PNG", "bad.json": "{\n\"a\":1,\n}",
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func parse(words, base string) (items.Items, error) {
	return items.Parse(strings.Fields(words), base, strings.NewReader(`{"in": 1}`))
}

func TestBuild(t *testing.T) {
	inFolderOfFiles(t)
	for _, c := range []struct{ words, base, want string }{
		{``, ``, `{}`},
		{`zip=01234 n=3 other=3 empty=`, ``, `{"zip":"01234","n":3,"other":"3","empty":""}`},
		{`n:="three" zip:=1`, ``, `{"n":"three","zip":1}`},
		{`k.e.y=a=b u=a:=b x:y=<&>`, ``, `{"k.e.y":"a=b","u":"a:=b","x:y":"<&>"}`},
		{`a\[0\]=x b\==y c\:=z`, ``, `{"a[0]":"x","b=":"y","c:":"z"}`},
		{`a[b][c]=x l[]=1 a[d][]=y l[]=two`, ``, `{"a":{"b":{"c":"x"},"d":["y"]},"l":[1,"two"]}`},
		{`to[][id]=1 to[][id]=2`, ``, `{"to":[{"id":1},{"id":2}]}`},
		{`to[0][id]=1 to[0][x]=y p[0]=z`, ``, `{"to":[{"id":1,"x":"y"}],"p":{"0":"z"}}`},
		{`p={"a":1} l:=[1] l[]=2`, ``, `{"p":{"a":1},"l":[1,2]}`},
		{`n=@n.txt c:=@bom.json u=@utf16.txt at=\@x`, ``, `{"n":"3","c":{"x":[1.0]},"u":"hé","at":"@x"}`},
		{`s=@-`, ``, `{"s":"{\"in\": 1}"}`},
		{`b:=3`, `@-`, `{"in":1,"b":3}`},
		{`b:=3 p[y]=2 l[]=2 s[k]=v`, ` {"b":2,"p":{"x":1},"l":[1],"s":0}`, `{"b":3,"p":{"x":1,"y":"2"},"l":[1,2],"s":{"k":"v"}}`},
		{`p:={"y":2} l[1]=5`, `{"p":{"x":1},"l":[1,2]}`, `{"p":{"y":2},"l":[1,5]}`},
	} {
		parsed, err := parse(c.words, c.base)
		if got := parsed.Build(schema.New(toolSchema)); err != nil || string(got) != c.want {
			t.Errorf("%s over %s:\n got %s, %v\nwant %s", c.words, c.base, got, err, c.want)
		}
	}
}

func TestFaults(t *testing.T) {
	inFolderOfFiles(t)
	for _, c := range []struct{ words, base, want string }{
		{`word`, ``, `KEY=VALUE`},
		{`{"a":"b=c"}`, ``, `--args`},
		{`=v`, ``, `no name`},
		{`a[b=v`, ``, `brackets`},
		{`a[b]c=v`, ``, `brackets`},
		{`a` + strings.Repeat("[]", 200) + `=v`, ``, `deeper than 100`},
		{`a:={oops`, ``, `{oops`},
		{`a:=`, ``, `not JSON`},
		{`a:=` + strings.Repeat("[", 2000), ``, `deeper than 1000`},
		{`a:=@bad.json`, ``, `bad.json is not JSON (line 3`},
		{`pkg=@scope/name`, ``, `'pkg=\@scope/name'`},
		{`a=@binary`, ``, `not UTF-8`},
		{"a=\xff", ``, `not UTF-8`},
		{`a=1 a=2`, ``, `a[]=VALUE`},
		{`a=1 a[b]=2`, ``, `other than an object`},
		{`a[b]=1 a[]=2`, ``, `other than a list`},
		{`a[b]=1 a=2`, ``, `would replace`},
		{`a=@-`, `@-`, `only once`},
		{``, `[1]`, `not a JSON object`},
		{``, `@absent.json`, `absent.json`},
	} {
		if _, err := parse(c.words, c.base); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40s over %s: got %v, want %s", c.words, c.base, err, c.want)
		}
	}
}

func TestAmbiguous(t *testing.T) {
	for words, want := range map[string]bool{
		``: false, `a=x zip=01234 n:=3 s=@- q="x"`: false, `a=3`: true, `a[b][]=null`: true, `a={}`: true, `a[0]=x`: true,
	} {
		if parsed, err := parse(words, ""); err != nil || parsed.Ambiguous() != want {
			t.Errorf("%s: want %v (%v)", words, want, err)
		}
	}
}

func TestOver(t *testing.T) {
	parsed, _ := parse(`b=x`, `{"c":1}`)
	if got := parsed.Over(`{"a": 1, "b": 2}`).Build(schema.Schema{}); got != `{"a":1,"b":"x"}` {
		t.Error(got)
	}
	if got := items.Object("null").Build(schema.Schema{}); got != `{}` {
		t.Error(got)
	}
}

func TestExpand(t *testing.T) {
	for _, c := range []struct{ uri, words, want string }{
		{`file:///a b/é%`, ``, `file:///a b/é%`},
		{`m://{id}`, `id:=9007199254740993`, `m://9007199254740993`},
		{`m://{name}`, `name=é/世`, `m://%C3%A9%2F%E4%B8%96`},
		{`file:///{+path}{?q,tag*}`, `path=a/b tag[]=x tag[]=y`, `file:///a/b?tag=x&tag=y`},
		{`m://all{?q}`, ``, `m://all`},
		{`m://{id}`, ``, `the template 'm://{id}' needs a value; add id=VALUE`},
		{`m://{id}`, `di=1`, `'m://{id}' has no variable di; it has id`},
	} {
		parsed, _ := parse(c.words, "")
		got, err := parsed.Expand(c.uri)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s with %s: got %s, want %s", c.uri, c.words, got, c.want)
		}
	}
}

func TestNumbersKeepTheirDigits(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		n := rapid.StringMatching(`-?(0|[1-9][0-9]{0,40})(\.[0-9]{1,30})?([eE][+-]?[0-9]{1,4})?`).Draw(t, "n")
		parsed, err := parse("n="+n+" j:="+n, `{"b":`+n+`}`)
		if got := parsed.Build(schema.New(toolSchema)); string(got) != `{"b":`+n+`,"n":`+n+`,"j":`+n+`}` {
			t.Fatal(got, err)
		}
	})
}

func TestAnyNameAndTextSurvive(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a\\\[\]=:.é ]{1,6}`).Draw(t, "name")
		text := "x" + rapid.String().Draw(t, "text")
		parsed, err := items.Parse([]string{schema.EscapeKey(name) + "=" + text}, "", nil)
		var got map[string]string
		if err != nil || json.Unmarshal([]byte(parsed.Build(schema.Schema{})), &got) != nil || got[name] != text {
			t.Fatal(got, err)
		}
	})
}

// checkBuild holds for any words that name no file.
func checkBuild(t rapid.TB, words, base string) {
	parsed, err := parse(words, base)
	if err != nil {
		return
	}
	typed := parsed.Build(schema.New(toolSchema))
	if !json.Valid([]byte(typed)) || typed[0] != '{' {
		t.Fatalf("%s is not an object", typed)
	}
	if untyped := parsed.Build(schema.Schema{}); !parsed.Ambiguous() && typed != untyped {
		t.Fatalf("the schema turned %s into %s", untyped, typed)
	}
}

func TestBuildGivesAnObject(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		words := rapid.StringMatching(`((n|l|to|p)(\[(id|0|1)?\]){0,2}:?=(1|x|\[\]|\{\}|null) ){0,4}`).Draw(t, "words")
		checkBuild(t, words, rapid.SampledFrom([]string{``, `{"l":[1],"to":{"id":2}}`}).Draw(t, "base"))
	})
}

func FuzzParse(f *testing.F) {
	f.Add(`n=3 to[0][id]=1 l[]:=2 a\=b=c`, `{"l":[1]}`)
	f.Fuzz(func(t *testing.T, words, base string) {
		if strings.Contains(words+base, "@") {
			t.Skip()
		}
		checkBuild(t, words, base)
	})
}
