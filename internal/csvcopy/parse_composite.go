package csvcopy

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql/types"
)

// parseComposite reads a collection, tuple, vector or user type. CQL's parser
// cannot: cqlsh leaves dates, times and field names bare, and nulls blank.
func (o *options) parseComposite(t *types.Type, text string) ([]byte, error) {
	if len(text) < 2 || !slices.Contains([]string{"[]", "{}", "()"}, text[:1]+text[len(text)-1:]) {
		return nil, errShape(t, text)
	}
	items := splitItems(text[1 : len(text)-1])
	var parts [][]byte
	switch {
	case t.Kind == types.KindUDT:
		return o.parseFields(t, items)
	case t.Kind == types.KindTuple && len(items) != len(t.Elems), t.Kind == types.KindVector && len(items) != t.Dimension:
		return nil, errShape(t, text)
	}
	for _, item := range items {
		texts := []string{item}
		if t.Kind == types.KindMap {
			key, value, ok := cutEntry(item)
			if texts = []string{key, value}; !ok {
				return nil, errShape(t, text)
			}
		}
		for _, text := range texts {
			part, err := o.parsePart(t.PartType(len(parts)), text)
			if err != nil {
				return nil, err
			}
			if parts = append(parts, part); part == nil && t.Kind != types.KindTuple {
				return nil, fmt.Errorf("a %s cannot hold a null", t)
			}
		}
	}
	return t.Pack(parts)
}

func errShape(t *types.Type, text string) error { return fmt.Errorf("'%.40s' is no %s", text, t) }

func (o *options) parseFields(t *types.Type, items []string) ([]byte, error) {
	parts := make([][]byte, len(t.Elems))
	for _, item := range items {
		name, value, ok := cutEntry(item)
		i := findName(t.FieldNames, unquote(name, "'"))
		if !ok || i < 0 || parts[i] != nil {
			return nil, fmt.Errorf("'%.40s' is not a further field of %s", item, t)
		}
		var err error
		if parts[i], err = o.parsePart(t.Elems[i], value); err != nil {
			return nil, err
		}
	}
	return t.Pack(parts)
}

func (o *options) parsePart(t *types.Type, text string) ([]byte, error) {
	switch {
	case text == "" || text == o.null || text == "None" || strings.EqualFold(text, "null"):
		return nil, nil
	case !t.IsScalar():
		return o.parseComposite(t, text)
	case text[0] == '\'':
		if quotedLength(text) != len(text) {
			return nil, errShape(t, text)
		}
		text = unquote(text, "'")
	case text[0] == '"':
		if err := json.Unmarshal([]byte(text), &text); err != nil {
			return nil, errShape(t, text)
		}
	}
	if text == "" {
		return t.Parse(text)
	}
	return o.parseScalar(t, text)
}

// quotedLength measures the CQL or JSON string at the start of text. It is past
// the end of text if the string is not closed.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch {
		case text[0] == '"' && text[i] == '\\', text[i] == text[0] && i+1 < len(text) && text[i+1] == text[0]:
			i++
		case text[i] == text[0]:
			return i + 1
		}
	}
	return len(text) + 1
}

// indexOutside finds a separator that is outside strings and brackets.
func indexOutside(text, separator string) int {
	for i, depth := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '\'', '"':
			// Inside a bare word, it is an apostrophe.
			if i == 0 || strings.IndexByte(" ,:[{(", text[i-1]) >= 0 {
				i += quotedLength(text[i:]) - 1
			}
		case '[', '{', '(':
			depth++
		case ']', '}', ')':
			depth--
		default:
			if depth == 0 && strings.HasPrefix(text[i:], separator) {
				return i
			}
		}
	}
	return -1
}

func splitItems(text string) (items []string) {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	for i := indexOutside(text, ","); i >= 0; i = indexOutside(text, ",") {
		items, text = append(items, strings.TrimSpace(text[:i])), text[i+1:]
	}
	return append(items, strings.TrimSpace(text))
}

// cutEntry prefers a colon with a space after it, as a bare time has colons too.
func cutEntry(item string) (key, value string, ok bool) {
	i := indexOutside(item, ": ")
	if i < 0 {
		if i = indexOutside(item, ":"); i < 0 {
			return "", "", false
		}
	}
	return strings.TrimSpace(item[:i]), strings.TrimSpace(item[i+1:]), true
}
