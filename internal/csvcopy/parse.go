package csvcopy

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql/types"
)

func isText(t *types.Type) bool { return t.Kind == types.KindText || t.Kind == types.KindASCII }

func isNumber(t *types.Type) bool {
	return t.IsInteger() || t == types.Float || t == types.Double || t == types.Decimal
}

var nullWords = []string{"null", "none", "nil", "na", "n/a", "#n/a", "nan", `\n`, "-"}

// parse serializes a field that is not empty and has no padding.
func (o *options) parse(t *types.Type, text string) (v []byte, err error) {
	switch {
	case !t.IsScalar():
		v, err = o.parseComposite(t, text)
	case isNumber(t):
		v, err = o.parseNumber(t, text)
	default:
		v, err = o.parseScalar(t, text)
	}
	if err != nil && slices.Contains(nullWords, strings.ToLower(text)) {
		err = fmt.Errorf("'%s' is no %s: if it marks a missing value, use NULL = '%[1]s'", text, t)
	}
	return v, err
}

func (o *options) parseScalar(t *types.Type, text string) ([]byte, error) {
	switch t.Kind {
	case types.KindBoolean:
		return o.parseBoolean(text)
	case types.KindTimestamp:
		instant, err := o.parseTimestamp(text)
		return types.AppendInt64(make([]byte, 0, 8), instant.UnixMilli()), err
	case types.KindDate:
		return o.parseDate(text)
	case types.KindTime:
		return parseTime(text)
	case types.KindFloat:
		v, err := t.Parse(text)
		if err == nil && math.IsInf(types.Float64(v), 0) && strings.ContainsAny(text, "0123456789") {
			err = fmt.Errorf("'%.40s' is too large for a float", text)
		}
		return v, err
	}
	return t.Parse(text)
}

var booleanWords = map[string]byte{"true": 1, "t": 1, "yes": 1, "y": 1, "on": 1, "1": 1, "false": 0, "f": 0, "no": 0, "n": 0, "off": 0, "0": 0}

func (o *options) parseBoolean(text string) ([]byte, error) {
	switch {
	case strings.EqualFold(text, o.boolStyle[0]):
		return []byte{1}, nil
	case strings.EqualFold(text, o.boolStyle[1]):
		return []byte{0}, nil
	}
	if b, ok := booleanWords[strings.ToLower(text)]; ok {
		return []byte{b}, nil
	}
	return nil, fmt.Errorf("'%.40s' is not a boolean: name the two words, as in BOOLSTYLE = 'ja,nein'", text)
}

var separatedNumber = regexp.MustCompile(`^[+-]?\d*(?:[.,' \x{a0}\x{202f}]\d+)+$`)

func (o *options) parseNumber(t *types.Type, text string) (v []byte, err error) {
	if rest, ok := strings.CutPrefix(text, "\u2212"); ok { // the minus sign of typography
		text = "-" + rest
	}
	plain := text
	if o.decimalSep != "." || o.thousandsSep != "" {
		if plain, err = o.plainNumber(text); err != nil {
			return nil, fmt.Errorf("'%.40s' %w", text, err)
		}
	}
	if t.IsInteger() {
		// Three zeros could be a thousand.
		if whole, fraction, _ := strings.Cut(plain, "."); whole != "" && (fraction == "0" || fraction == "00") {
			plain = whole
		}
	}
	if v, err = o.parseScalar(t, plain); err != nil && separatedNumber.MatchString(text) {
		err = fmt.Errorf("'%.40s' is no %s as it stands: name its marks, as in DECIMALSEP = ',' or THOUSANDSSEP = ','", text, t)
	}
	return v, err
}

// plainNumber undoes DECIMALSEP and THOUSANDSSEP.
func (o *options) plainNumber(text string) (string, error) {
	whole, fraction, hasFraction := strings.Cut(text, o.decimalSep)
	if o.thousandsSep != "" {
		groups := strings.Split(whole, o.thousandsSep)
		if len(groups) > 1 && len(groups[len(groups)-1]) != 3 {
			return "", errors.New("is not in groups of thousands, as THOUSANDSSEP says")
		}
		whole = strings.Join(groups, "")
	}
	if strings.Contains(whole, ".") {
		return "", errors.New("has a point that is not the DECIMALSEP: if it groups thousands, use THOUSANDSSEP = '.'")
	}
	if hasFraction {
		whole += "." + fraction
	}
	return whole, nil
}
