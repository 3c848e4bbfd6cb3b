package verdict

import "mcpdig/internal/rawjson"

// An Expectation is how one check fared.
type Expectation struct {
	Path string `json:"path"`
	// Expected is the check's operator and value.
	Expected string `json:"expected"`
	// Actual is absent if nothing is at the path. A large value is cut to a string.
	Actual rawjson.Value `json:"actual,omitempty"`
	Met    bool          `json:"met"`
	// Reason says what Expected and Actual do not make plain.
	Reason string `json:"reason,omitempty"`
	// Line is where a suite makes the check.
	Line int `json:"line,omitempty"`
}
