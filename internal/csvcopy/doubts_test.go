package csvcopy_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// eachSource runs a test with its rows in a file, which COPY can read twice, and
// on standard input, which it cannot.
func eachSource(t *testing.T, schema, rows string, test func(s *store, load func(target, with string) error)) {
	t.Helper()
	for _, source := range []string{"'rows.csv'", "STDIN"} {
		s := newStore(t, schema)
		s.must(os.WriteFile("rows.csv", []byte(rows), 0o600))
		test(s, func(target, with string) error {
			_, err := s.copy(target+" FROM "+source+" "+with, rows)
			return err
		})
	}
}

func (s *store) wantSaid(err error, phrases ...string) {
	s.Helper()
	for _, phrase := range phrases {
		if said := fmt.Sprint(s.said, err); !strings.Contains(said, phrase) {
			s.Errorf("%s lacks %q", said, phrase)
		}
	}
}

func TestNoRowIsLoadedUnderADoubtfulBackslash(t *testing.T) {
	rows := `1,\\host` + "\n" + strings.Repeat("2,plain\n", 10_000) + `3,C:\dir` + "\n"
	eachSource(t, "", rows, func(s *store, load func(target, with string) error) {
		s.wantSaid(load("texts (id, v)", "WITH MAXROWS = 2"), "2 rows imported") // the doubt is in no row to load
		s.run("TRUNCATE texts")
		s.wantSaid(load("texts (id, v)", ""), "line 1 seems to escape with one and line 10002 does not", "1 row rejected")
		s.want(s.run("SELECT id, v FROM texts"), "2 'plain'\n"+`3 'C:\dir'`)
	})
	eachSource(t, "", `1,\\host`+"\n"+`2,"a ""b"""`, func(s *store, load func(target, with string) error) {
		s.wantSaid(load("texts (id, v)", ""), "line 1 seems to escape with one and line 2 does not")
		s.must(load("texts (id, v)", `WITH ESCAPE = '"'`))
		s.want(s.run("SELECT v FROM texts"), `'\\host'`+"\n"+`'a "b"'`)
	})
}

func TestSpaceAfterEachSeparator(t *testing.T) {
	s := newStore(t, people)
	s.mustCopy("p FROM STDIN WITH HEADER = true", "id, name, score\n1, a, \u22121\n2, \" b, c\", 2\n3, , 3\n4, d,4\n")
	s.mustCopy("p FROM STDIN WITH HEADER = true", "id,name,score\n5, e, 5\n")
	s.want(s.run("SELECT id, name, score FROM p"), "1 'a' -1.0\n2 ' b, c' 2.0\n3 null 3.0\n4 ' d' 4.0\n5 ' e' 5.0")
}

func TestNumbersAsTimes(t *testing.T) {
	const instant, day = "'2024-03-25T14:05:00.000Z'", "'2024-03-25'"
	for _, c := range []struct{ column, text, unit, want string }{
		{"seen", "1711375500", "s", instant},
		{"seen", "1711375500000000", "us", instant},
		{"seen", "1711375500000000000", "ns", instant},
		{"seen", "-100000000000000", "us", "'1966-10-31T14:13:20.000Z'"},
		{"born", "1711324800", "s", day},
		{"born", "1711324800000000", "us", day},
		{"born", "19807", "cqlsh", day},
	} {
		s := newStore(t, people)
		command := "p (id, " + c.column + ") FROM STDIN"
		_, err := s.copy(command, "1,"+c.text)
		s.wantSaid(err, "line 1", "1 row rejected")
		s.want(s.run("SELECT * FROM p"), "")
		s.mustCopy(command+" WITH EPOCHUNIT = '"+c.unit+"'", "1,"+c.text)
		s.want(s.run("SELECT "+c.column+" FROM p"), c.want)
	}
}

func TestCqlshsSpellingsSettleItsFarTimes(t *testing.T) {
	const far = "1,999999999999999,86400000\n"
	eachSource(t, people, far+"2,2024-03-25 14:05:00.000+0000,2024-03-25\n", func(s *store, load func(target, with string) error) {
		s.must(load("p (id, seen, born)", ""))
		s.want(s.run("SELECT to_unix_timestamp(seen), to_unix_timestamp(born) FROM p WHERE id = 1"), "999999999999999 7464960000000000")
	})
	eachSource(t, people, far, func(s *store, load func(target, with string) error) {
		s.wantSaid(load("p (id, seen, born)", ""), "EPOCHUNIT", "1 row rejected")
	})
	eachSource(t, people, "1,2024-03-25\n2,1711324800\n", func(s *store, load func(target, with string) error) {
		s.wantSaid(load("p (id, born)", ""), "line 2", "EPOCHUNIT = 's'", "1 row rejected")
	})
}

func TestOwnFarTimesAreInNoDoubt(t *testing.T) {
	s := newStore(t, people+"INSERT INTO p (id, seen, born) VALUES (1, 1711375500000000, '+238524-01-01')")
	before := s.run("SELECT * FROM p")
	exported := s.mustCopy("p TO STDOUT", "")
	s.run("TRUNCATE p")
	s.mustCopy("p FROM STDIN", exported)
	s.want(s.run("SELECT * FROM p"), before)
}

func TestZoneOutOfSeason(t *testing.T) {
	s := newStore(t, people)
	_, err := s.copy("p (id, seen) FROM STDIN", "1,2024-01-10 12:00 MST\n2,2024-07-10 12:00 MST\n3,2024-07-10 12:00 CEST\n4,2024-11-03 01:30 PST\n")
	s.wantSaid(err, "line 2", "line 4", "-0700", "2 rows rejected")
	s.want(s.run("SELECT seen FROM p"), "'2024-01-10T19:00:00.000Z'\n'2024-07-10T10:00:00.000Z'")
}

func TestRowOfEmptyTexts(t *testing.T) {
	const schema, empty = "CREATE TABLE e (a text, b text, v text, PRIMARY KEY ((a, b)))", `"","",""` + "\n"
	eachSource(t, schema, empty+",,\n\nx,y,z\n", func(s *store, load func(target, with string) error) {
		s.wantSaid(load("e", ""), "2 rows imported", "1 row with only empty fields skipped")
		s.want(s.run("SELECT * FROM e"), "'' '' ''\n'x' 'y' 'z'")
	})
	eachSource(t, schema, empty+`"x","y","z"`, func(s *store, load func(target, with string) error) {
		s.wantSaid(load("e", ""), "line 1: this may be an empty row", "1 row rejected")
		s.must(load("e", "WITH NULL = 'NULL'"))
		s.want(s.run("SELECT a, b FROM e"), "'' ''\n'x' 'y'")
	})
}
