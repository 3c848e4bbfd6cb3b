package verdict

import (
	"slices"

	"mcpdig/internal/rawjson"
)

// Replay says how a call that was made again compares with its record.
type Replay struct {
	// Of is the id of the record.
	Of          string       `json:"of"`
	Same        bool         `json:"same"`
	Differences []Difference `json:"differences,omitempty"`
	// Partial is set when the payloads were too large to store, and so to compare.
	Partial bool `json:"partial,omitempty"`
}

// A Difference is one value that changed. An absent side had none.
type Difference struct {
	Path string        `json:"path"`
	Was  rawjson.Value `json:"was,omitempty"`
	Now  rawjson.Value `json:"now,omitempty"`
}

// TokenArguments names the arguments that carry a confirmation token, in any dialect.
func TokenArguments(own []Dialect) []string {
	var names []string
	for _, dialect := range slices.Concat(own, builtIn) {
		for _, shape := range dialect.Shapes {
			if shape.Token != "" {
				names = append(names, shape.Token)
			}
		}
	}
	return names
}
