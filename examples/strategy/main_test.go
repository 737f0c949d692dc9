package main

import (
	"go/build"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/lab"
)

func TestCappedRunsBesideTheBuiltInStrategies(t *testing.T) {
	var table strings.Builder
	results, err := compare(&table, 0.5)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"Capped", "Expiry", "Leveled", "SizeTiered", "TimeWindow", "Unified", "gave the same answers"} {
		if !strings.Contains(table.String(), name) {
			t.Errorf("no %q in:\n%s", name, &table)
		}
	}
	ours := results.Runs[0]
	if merged := slices.ContainsFunc(ours.Files, func(f *lab.File) bool { return f.Origin == "too many runs" }); !merged || ours.MostFiles != 8 {
		t.Errorf("%s merged: %v, and had up to %d files; want merges that keep it to 8", ours.Name, merged, ours.MostFiles)
	}
}

func TestImportsArePublic(t *testing.T) {
	program, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range program.Imports {
		if strings.Contains(path, "/internal") {
			t.Errorf("a program in another module could not import %s", path)
		}
	}
}
