package rawjson

import "github.com/tidwall/pretty"

// Indent lays v out for reading, with an array on one line if that fits width.
// A value that is TopHeavy stays on one line.
func (v Value) Indent(width int) Value {
	if v.TopHeavy() {
		return v.Compact() + "\n"
	}
	return Value(pretty.PrettyOptions([]byte(v), &pretty.Options{Width: width, Indent: "  "}))
}

// TopHeavy reports whether so much of v lies so deep that reading it level by
// level, or indenting it, would cost out of proportion to its size.
func (v Value) TopHeavy() bool {
	const meanDepth, perElement, allowance = 64, 8, 16 << 20
	left, depth, quoted := allowance+meanDepth*int64(len(v)), int64(0), false
	for i := 0; i < len(v) && left >= 0; i++ {
		left -= depth
		switch c := v[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case quoted:
		case c == ']' || c == '}':
			depth--
		case c == '[' || c == '{':
			depth++
			fallthrough
		case c == ',':
			left -= perElement * depth
		}
	}
	return left < 0
}
