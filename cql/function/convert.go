package function

import (
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/types"
)

func blobFunctions() (functions []Function) {
	for _, name := range types.ScalarNames() {
		t := types.Scalar(name)
		if t == types.Blob {
			continue
		}
		functions = append(functions, asBlob(name+"_as_blob", t), blobAs("blob_as_"+name, t),
			asBlob(name+"asblob", t), blobAs("blobas"+name, t))
	}
	return functions
}

func asBlob(name string, t *types.Type) Function {
	f := unary(name, t, types.Blob, func(v []byte) ([]byte, error) { return v, nil })
	f.seesNull = true
	return f
}

func blobAs(name string, t *types.Type) Function {
	return unary(name, types.Blob, t, func(v []byte) ([]byte, error) {
		if t.Validate(v) != nil {
			return nil, cqlerr.Invalid.Errorf("In call to function system.%s, value 0x%.100x is not a valid binary representation for type %s", name, v, t)
		}
		return v, nil
	})
}

func toJSON(name string, t *types.Type) Function {
	f := unary(name, t, types.Text, nil)
	f.seesNull, f.call = true, func(env Env, args [][]byte) ([]byte, error) {
		v := args[0]
		if isMissing(t, v) {
			v = nil
		}
		return t.AppendJSONWithin(nil, v, env.MaxBytes), nil
	}
	return f
}
