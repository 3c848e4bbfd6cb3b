package drift

import "testing"

func FuzzSnapshotOfAnySchema(f *testing.F) {
	f.Add(`{"properties":{"a":{"$ref":"#"}},"required":["b","a"]}`, `{"anyOf":[{"type":"object"},{"enum":[1,"a"]}]}`)
	f.Add(`{"items":[{"minimum":1e999}],"pattern":"("}`, `{"allOf":[{"$ref":"#/$defs/a"}],"$defs":{"a":{"not":true}}}`)
	tool := func(schema string) (Snapshot, error) {
		return Parse(`{"mcpdig_snapshot":1,"prompts":[],"resources":[],"resourceTemplates":[],` +
			`"tools":[{"name":"t","inputSchema":` + schema + `,"outputSchema":` + schema + `}]}`)
	}
	f.Fuzz(func(t *testing.T, older, newer string) {
		before, err := tool(older)
		after, errAfter := tool(newer)
		if err != nil || errAfter != nil {
			return
		}
		again, err := Parse(string(before.JSON()))
		if changes := Diff(before, again).Changes; err != nil || again.JSON() != before.JSON() || len(changes) > 0 {
			t.Fatalf("%s does not read back: %v, %v", before.JSON(), err, changes)
		}
		if r := Diff(before, after); r.Breaking+r.Compatible+r.Description != len(r.Changes) {
			t.Fatalf("the counts are not those of the changes: %+v", r)
		}
	})
}
