package suite

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcpdig/internal/atomicfile"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/textfile"
)

const (
	snapshotFormat  = "mcpdig-shapes"
	snapshotVersion = 1
)

// snapshots is the file beside a suite. Its JSON form is stored by users, so it may only grow.
type snapshots struct {
	Format  string               `json:"format"`
	Version int                  `json:"version"`
	Steps   map[string]*snapshot `json:"steps"`

	path            string
	update, changed bool
}

type snapshot struct {
	Shape shape `json:"shape"`
	// Revisions holds a shape for each revision in which it is another.
	Revisions map[string]shape `json:"revisions,omitempty"`
}

func (l *loader) snapshot(n *node) []string {
	if n == nil || n.literal == "false" {
		return nil
	}
	if l.file == Stdin {
		l.fail(n.line, "snapshots are kept beside the suite, so it must be a file")
	}
	if n.literal == "true" {
		return []string{"data", "error"}
	}
	var paths []string
	for _, item := range n.each() {
		if l.path(item.line, l.word(item, "snapshot")).variables != nil {
			l.fail(item.line, "the path of a snapshot cannot hold a variable")
		}
		paths = append(paths, item.text)
	}
	return paths
}

func (l *loader) distinctSnapshots(s *Suite) {
	lines := map[string]int{}
	for _, step := range s.snapshotSteps() {
		if line, taken := lines[step.name]; taken {
			l.fail(step.line, "a snapshot goes by its step's name, and line %d has the name %q too", line, step.name)
		}
		lines[step.name] = step.line
	}
}

func (s *Suite) snapshotSteps() []*step {
	return slices.DeleteFunc(slices.Concat(s.tests, s.cleanup), func(step *step) bool { return step.snapshot == nil })
}

func openSnapshots(s *Suite, update bool) (*snapshots, error) {
	file := &snapshots{Steps: map[string]*snapshot{}, update: update, path: strings.TrimSuffix(s.File, filepath.Ext(s.File)) + ".snap.json"}
	if len(s.snapshotSteps()) == 0 {
		return file, nil
	}
	text, err := textfile.ReadExact(file.path, nil)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	} else if err != nil {
		return nil, err
	}
	const remedy = "\nrestore it, or move it away and run with --update"
	if err := rawjson.Check(text); err != nil {
		return nil, fmt.Errorf("%s is not JSON (%w)"+remedy, file.path, err)
	}
	err = json.Unmarshal([]byte(text), file)
	switch damaged := func(s *snapshot) bool { return s == nil || s.Shape == nil }; {
	case file.Version > snapshotVersion:
		return nil, fmt.Errorf("%s has version %d, and this mcpdig reads up to %d\nupgrade mcpdig", file.path, file.Version, snapshotVersion)
	case err != nil || file.Format != snapshotFormat || file.Steps == nil || slices.ContainsFunc(slices.Collect(maps.Values(file.Steps)), damaged):
		return nil, fmt.Errorf("%s is not a file of shape snapshots"+remedy, file.path)
	}
	return file, nil
}

// find returns nil if the step has no snapshot yet.
func (f *snapshots) find(name, revision string) shape {
	stored := f.Steps[name]
	if stored == nil {
		return nil
	}
	if own := stored.Revisions[revision]; own != nil {
		return own
	}
	return stored.Shape
}

// keep makes now the step's shape: for all revisions if this is the leading one, else for this one.
func (f *snapshots) keep(name, revision string, leading bool, now shape) {
	stored := cmp.Or(f.Steps[name], &snapshot{Shape: now, Revisions: map[string]shape{}})
	f.changed = f.changed || !maps.Equal(f.find(name, revision), now)
	if f.Steps[name] = stored; leading {
		stored.Shape = now
	}
	if stored.Revisions == nil {
		stored.Revisions = map[string]shape{}
	}
	stored.Revisions[revision] = now
	maps.DeleteFunc(stored.Revisions, func(_ string, own shape) bool { return maps.Equal(own, stored.Shape) })
}

// SaveSnapshots writes what runs under Options.Update have changed, and returns the file if it did.
// Those of steps that are gone from the suite go too, unless Select has hidden some.
func (s *Suite) SaveSnapshots() (path string, err error) {
	f := s.snapshots
	if f.update && !s.filtered {
		before, steps := len(f.Steps), s.snapshotSteps()
		maps.DeleteFunc(f.Steps, func(name string, _ *snapshot) bool {
			return !slices.ContainsFunc(steps, func(s *step) bool { return s.name == name })
		})
		f.changed = f.changed || len(f.Steps) < before
	}
	if !f.changed {
		return "", nil
	}
	f.Format, f.Version = snapshotFormat, snapshotVersion
	content, _ := json.MarshalIndent(f, "", "  ") // maps of strings
	return f.path, atomicfile.Write(f.path, append(content, '\n'), 0o644)
}
