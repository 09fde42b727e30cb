package openapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v4"
)

// yamlToJSON rewrites a YAML document as JSON, with its aliases and merge keys expanded.
func yamlToJSON(data []byte) ([]byte, error) {
	var file yaml.Node
	if err := yaml.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	if len(file.Content) == 0 {
		return nil, errors.New("it is empty")
	}
	w := &jsonWriter{room: 16<<20 + 16*len(data), open: map[*yaml.Node]bool{}}
	err := w.write(file.Content[0])
	return w.out, err
}

// A jsonWriter writes YAML nodes as JSON.
type jsonWriter struct {
	out  []byte
	room int                 // bounds what aliases may expand to
	open map[*yaml.Node]bool // the anchors that are being expanded
}

// expand calls f with the node that n stands for.
func (w *jsonWriter) expand(n *yaml.Node, f func(*yaml.Node) error) error {
	w.room -= 1 + len(n.Value)
	switch {
	case w.room < 0:
		return errors.New("its aliases expand to more than 16 times its size, and 16 MiB")
	case n.Kind != yaml.AliasNode:
		return f(n)
	case w.open[n.Alias]:
		return fmt.Errorf("line %d: the anchor %q contains itself", n.Line, n.Value)
	}
	w.open[n.Alias] = true
	defer delete(w.open, n.Alias)
	return w.expand(n.Alias, f)
}

func (w *jsonWriter) write(n *yaml.Node) error {
	return w.expand(n, func(n *yaml.Node) error {
		switch n.Kind {
		case yaml.MappingNode:
			w.out = append(w.out, '{')
			defer w.close('}')
			return w.writeMembers(n)
		case yaml.SequenceNode:
			w.out = append(w.out, '[')
			defer w.close(']')
			return w.writeElements(n)
		}
		w.writeScalar(n)
		return nil
	})
}

// close ends an object or an array, in place of the comma after its last part.
func (w *jsonWriter) close(bracket byte) {
	if last := len(w.out) - 1; w.out[last] == ',' {
		w.out = w.out[:last]
	}
	w.out = append(w.out, bracket)
}

func (w *jsonWriter) writeElements(n *yaml.Node) error {
	for _, element := range n.Content {
		if err := w.write(element); err != nil {
			return err
		}
		w.out = append(w.out, ',')
	}
	return nil
}

// writeMembers writes merged members first, since of two with one key the last counts.
func (w *jsonWriter) writeMembers(n *yaml.Node) error {
	if n.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: only a mapping can be merged", n.Line)
	}
	isMerge := func(key *yaml.Node) bool { return key.ShortTag() == "!!merge" }
	for pair := range slices.Chunk(n.Content, 2) {
		if !isMerge(pair[0]) {
			continue
		}
		merged := pair[1:]
		if pair[1].Kind == yaml.SequenceNode {
			merged = pair[1].Content
		}
		for _, other := range slices.Backward(merged) {
			if err := w.expand(other, w.writeMembers); err != nil {
				return err
			}
		}
	}
	for pair := range slices.Chunk(n.Content, 2) {
		if isMerge(pair[0]) {
			continue
		}
		if err := w.expand(pair[0], w.writeKey); err != nil {
			return err
		}
		if err := w.write(pair[1]); err != nil {
			return err
		}
		w.out = append(w.out, ',')
	}
	return nil
}

func (w *jsonWriter) writeKey(n *yaml.Node) error {
	if n.Kind != yaml.ScalarNode {
		return fmt.Errorf("line %d: a key must be text", n.Line)
	}
	w.writeText(n.Value)
	w.out = append(w.out, ':')
	return nil
}

// writeScalar writes what JSON has no type for, such as a date or .inf, as text.
func (w *jsonWriter) writeScalar(n *yaml.Node) {
	if !slices.Contains([]string{"!!null", "!!bool", "!!int", "!!float"}, n.ShortTag()) {
		w.writeText(n.Value)
		return
	}
	if json.Valid([]byte(n.Value)) {
		w.out = append(w.out, n.Value...)
		return
	}
	var value any
	err := n.Decode(&value)
	doc, unwritable := json.Marshal(value)
	if err != nil || unwritable != nil {
		w.writeText(n.Value)
		return
	}
	w.out = append(w.out, doc...)
}

func (w *jsonWriter) writeText(text string) {
	doc, _ := json.Marshal(text) // Text always encodes.
	w.out = append(w.out, doc...)
}
