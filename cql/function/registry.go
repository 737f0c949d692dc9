package function

import (
	"slices"
	"strings"
	"sync"

	"github.com/mayfly-db/mayfly/cql/types"
)

// overloads returns the functions that have fixed signatures, by name.
var overloads = sync.OnceValue(func() map[string][]*Function {
	byName := map[string][]*Function{}
	for _, f := range slices.Concat(withOldNames(timeFunctions()), blobFunctions(), floorFunctions(), mathFunctions(), totalFunctions()) {
		byName[f.Name] = append(byName[f.Name], &f)
	}
	return byName
})

// generics builds the functions that take one argument of any type, by name.
var generics = map[string]func(name string, arg *types.Type) Function{
	"count":   countOf,
	"min":     minOf,
	"max":     maxOf,
	"to_json": toJSON,
	"tojson":  toJSON,
}

// withOldNames adds the spelling that each function had before Cassandra 5.0:
// todate beside to_date.
func withOldNames(functions []Function) []Function {
	for _, f := range functions {
		if strings.Contains(f.Name, "_") {
			f.Name = strings.ReplaceAll(f.Name, "_", "")
			functions = append(functions, f)
		}
	}
	return functions
}

// unsupported lists Cassandra's native functions that have no row here, so that
// they are refused by name and not called unknown.
var unsupported = strings.Fields(`
	mask_default mask_hash mask_inner mask_null mask_outer mask_replace round
	similarity_cosine similarity_dot_product similarity_euclidean`)
