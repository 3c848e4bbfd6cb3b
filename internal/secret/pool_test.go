package secret

import (
	"fmt"
	"net/url"
	"testing"
)

func TestPoolFindsEachOfMany(t *testing.T) {
	values := []string{"a b/c d/e f/g h"}
	for i := range 500 {
		values = append(values, fmt.Sprintf("same/start-%04d", i))
	}
	var pool Pool
	for _, value := range values {
		var s Set
		s.Add(value)
		pool.Add(&s)
	}
	for _, value := range values {
		text := "got " + url.QueryEscape(value)
		if got, _ := pool.For(text).Hide(text); got != "got "+Hidden {
			t.Errorf("%q became %q", text, got)
		}
	}
}
