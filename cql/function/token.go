package function

import (
	"slices"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Token returns token() for a partition key of the given types, if args fit it.
func Token(key []*types.Type, args []Arg) (*Function, error) {
	f := &Function{Name: "token", Args: key, Returns: types.BigInt, Pure: true, seesNull: true}
	f.call = func(_ Env, values [][]byte) ([]byte, error) {
		if slices.ContainsFunc(values, func(v []byte) bool { return v == nil }) {
			return nil, nil
		}
		for _, v := range values {
			if len(v) > types.MaxKeyLength {
				return nil, cqlerr.Invalid.Errorf("Key length of %d is longer than maximum of %d", len(v), types.MaxKeyLength)
			}
		}
		return types.AppendInt64(nil, types.Token(types.AppendPartitionKey(nil, values))), nil
	}
	return checkArgs(f, args)
}
