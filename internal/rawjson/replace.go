package rawjson

// Replace returns v with another value at a plain gjson path, and every other
// byte as it was. If nothing is at that path, or value is absent, it returns v.
func (v Value) Replace(path string, value Value) Value {
	old := v.Get(path)
	if old.Index == 0 || value == "" {
		return v
	}
	return v[:old.Index] + value + v[old.Index+len(old.Raw):]
}
