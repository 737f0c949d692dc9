package conformance

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql/session"
)

var namedValue = regexp.MustCompile(`^(\w+) = (.*)$`)

// bind gives a prepared request the values of a @bind line.
func bind(req *session.Request, values []string) error {
	parameters := req.Prepared.Parameters
	for i, text := range values {
		if named := namedValue.FindStringSubmatch(text); named != nil {
			req.Names, text = append(req.Names, named[1]), named[2]
			i = slices.IndexFunc(parameters, func(c session.Column) bool { return c.Name == named[1] })
		}
		value, err := parseValue(text, parameters, i)
		if err != nil {
			// Not wrapped: a mistake in the script must not pass for the store's refusal.
			return fmt.Errorf("bind %s: %s", text, err.Error())
		}
		req.Values = append(req.Values, value)
	}
	return nil
}

func parseValue(text string, parameters []session.Column, index int) (value session.Value, err error) {
	switch digits, isHex := strings.CutPrefix(text, "0x"); {
	case text == "null":
	case text == "unset":
		value.Unset = true
	case isHex:
		value.Bytes, err = hex.AppendDecode([]byte{}, []byte(digits))
	case index < 0 || index >= len(parameters):
		err = errors.New("no marker gives it a type, so write its bytes")
	default:
		value.Bytes, err = parameters[index].Type.FromJSON([]byte(text))
	}
	return value, err
}
