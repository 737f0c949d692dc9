// Package choice defines command-line flags that take one of a few words.
package choice

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

// Of returns a flag value that stores one of words, given in any case, in
// target. What target holds at first is the default.
func Of[T ~string](target *T, words ...T) pflag.Value { return &value[T]{target, words} }

type value[T ~string] struct {
	target *T
	words  []T
}

func (v *value[T]) String() string { return string(*v.target) }

func (v *value[T]) Set(text string) error {
	for _, word := range v.words {
		if strings.EqualFold(text, string(word)) {
			*v.target = word
			return nil
		}
	}
	return fmt.Errorf("want %s", v.Type())
}

func (v *value[T]) Type() string {
	words := make([]string, len(v.words))
	for i, word := range v.words {
		words[i] = string(word)
	}
	return strings.Join(words, "|")
}
