package cqlerr

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestSuggestable bounds the quadratic cost of comparing names.
const longestSuggestable = 256

// Suggest returns a hint such as ` (did you mean email?)` that names the known
// name nearest to an unknown one, or "" if none is near enough to be a typo.
func Suggest(unknown string, known []string) string {
	if len(unknown) > longestSuggestable {
		return ""
	}
	nearest, least := "", max(2, len(unknown)/3)+1
	for _, name := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(unknown), strings.ToLower(name))
		if distance >= max(len(name), len(unknown)) {
			continue // nothing in common
		}
		if distance < least || distance == least && name < nearest {
			nearest, least = name, distance
		}
	}
	if nearest == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %s?)", nearest)
}
