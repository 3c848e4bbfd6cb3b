package mcp

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
)

// Decode reads the items of a listing. A field of the wrong type is left empty,
// so that one sloppy item does not hide the rest.
func Decode[Item Tool | Resource | Prompt](items rawjson.Value) []Item {
	var decoded []Item
	for raw := range gjson.Parse(string(items)).Values() {
		var item Item
		_ = json.Unmarshal([]byte(raw.Raw), &item)
		decoded = append(decoded, item)
	}
	return decoded
}
