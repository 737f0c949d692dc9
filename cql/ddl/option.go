package ddl

import (
	"cmp"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// setOption reads option into the field of its name. A map is copied, so the
// caller may change it.
func setOption(known []schema.Option, option cql.Option) error {
	names := make([]string, len(known))
	for i, candidate := range known {
		if candidate.Name == option.Name {
			return setField(candidate.Field, option)
		}
		names[i] = candidate.Name
	}
	return cqlerr.Syntax.Errorf("Unknown property '%s'%s", option.Name, cqlerr.Suggest(option.Name, names))
}

func setField(field any, option cql.Option) error {
	switch field.(type) {
	case *map[string]string, *map[string][]byte:
		if option.Map == nil {
			return cqlerr.Syntax.Errorf("Invalid value for property '%s'. It should be a map.", option.Name)
		}
	default:
		if option.Map != nil {
			return cqlerr.Syntax.Errorf("Invalid value for property '%s'. It should be a string", option.Name)
		}
	}
	switch field := field.(type) {
	case *string:
		*field = option.Value
	case *bool:
		*field = slices.Contains([]string{"1", "true", "yes"}, strings.ToLower(option.Value))
	case *int32:
		n, err := strconv.ParseInt(option.Value, 10, 32)
		if err != nil {
			return cqlerr.Syntax.Errorf("Invalid integer value %s for '%s'", option.Value, option.Name)
		}
		*field = int32(n)
	case *float64:
		x, err := strconv.ParseFloat(option.Value, 64)
		if err != nil {
			return cqlerr.Syntax.Errorf("Invalid double value %s for '%s'", option.Value, option.Name)
		}
		*field = x
	case *time.Duration:
		return setPeriod(field, option)
	case *map[string]string:
		*field = maps.Clone(option.Map)
	case *map[string][]byte:
		return setBlobs(field, option)
	}
	return nil
}

// setPeriod reads a duration or a number of seconds. Zero and the empty string
// unset the option.
func setPeriod(field *time.Duration, option cql.Option) error {
	text := cmp.Or(option.Value, "0")
	if strings.Trim(text, "-0123456789") == "" {
		text += "s"
	}
	span, err := types.ParseSpan(text)
	if err == nil {
		*field, err = span.Period()
	}
	if err == nil && *field != 0 && *field < time.Second {
		err = errors.New("it must be at least 1s, or 0 for none")
	}
	if err != nil {
		return cqlerr.Config.Errorf("Invalid value %s for '%s': %v", option.Value, option.Name, err)
	}
	return nil
}

func setBlobs(field *map[string][]byte, option cql.Option) error {
	*field = nil
	for key, text := range option.Map {
		blob, err := hex.DecodeString(strings.TrimPrefix(strings.ToLower(text), "0x"))
		if err != nil {
			return cqlerr.Config.Errorf("Invalid value %s for %s sub-option '%s': it should be a blob", text, option.Name, key)
		}
		if *field == nil {
			*field = map[string][]byte{}
		}
		(*field)[key] = blob
	}
	return nil
}
