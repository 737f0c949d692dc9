package csvcopy_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/csvcopy"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// testdata is absolute, as each test works in a directory of its own.
var testdata, _ = filepath.Abs("testdata")

type store struct {
	*testing.T
	session session.Session
	said    []string
}

func newStore(t *testing.T, script string) *store {
	executor, err := exec.Open(engine.Options{InMemory: true, TestClock: true})
	s := &store{T: t, session: executor}
	s.must(err)
	t.Cleanup(func() { s.must(executor.Close()) })
	t.Chdir(t.TempDir())
	s.run(s.read(testdata+"/schema.cql") + script)
	return s
}

func (s *store) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err, s.said)
	}
}

func (s *store) read(path string) string {
	s.Helper()
	text, err := os.ReadFile(path)
	s.must(err)
	return string(text)
}

// run returns the rows that a script selects, sorted.
func (s *store) run(script string) string {
	s.Helper()
	var rows []string
	for splitter := cql.NewSplitter(strings.NewReader(script)); ; {
		piece, err := splitter.Next()
		if errors.Is(err, io.EOF) {
			slices.Sort(rows)
			return strings.Join(rows, "\n")
		}
		s.must(session.EachPage(s.Context(), s.session, session.Request{CQL: piece.Text, Keyspace: "app"}, func(page *session.Result) error {
			for i := range page.Len() {
				var values []string
				for c, v := range page.Row(i) {
					values = append(values, page.Columns[c].Type.CQL(v))
				}
				rows = append(rows, strings.Join(values, " "))
			}
			return nil
		}))
	}
}

func (s *store) copy(command, stdin string) (string, error) {
	var out strings.Builder
	say := func(message string) { s.said = append(s.said, message) }
	err := csvcopy.Run(s.Context(), csvcopy.Env{Session: s.session, Keyspace: "app", Stdin: strings.NewReader(stdin), Stdout: &out, Say: say}, "COPY "+command)
	return out.String(), err
}

func (s *store) mustCopy(command, stdin string) string {
	s.Helper()
	out, err := s.copy(command, stdin)
	s.must(err)
	return out
}

func (s *store) want(got, want string) {
	s.Helper()
	if got != want {
		s.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

const awkwardRows = `
INSERT INTO texts (id, v, l) VALUES (9, '-\+,' , ['=x', '''', '\"']);
INSERT INTO texts (id, v) VALUES (10, '@a');
INSERT INTO texts (id, v) VALUES (11, 'NULL');
INSERT INTO texts (id, v) VALUES (12, blob_as_text(0x610d0a620d00));
INSERT INTO texts (id, v) VALUES (13, '\=');
INSERT INTO scalars (id, db, f, de, du, da) VALUES (5, 0.1234567890123456, 1234567.1, -1234567.891, 0s, '+12000-01-01');
CREATE TABLE shared (p text, c int, v int, s list<int> static, a int, PRIMARY KEY (p, c));
INSERT INTO shared (p, s) VALUES ('alone', [1]);
INSERT INTO shared (p, c, v, s) VALUES ('both', 1, 1, [2, 3]);
INSERT INTO shared (p, c, a) VALUES ('both', 2, 4);`

func TestEveryTypeRoundTrips(t *testing.T) {
	for _, with := range []string{
		"HEADER = false", "HEADER = true AND NULL = 'NULL'", `ESCAPE = '"' AND DELIMITER = '\t' AND ENCODING = 'utf-16le'`,
		"DELIMITER = ';' AND QUOTE = '''' AND DECIMALSEP = ',' AND THOUSANDSSEP = '.' AND BOOLSTYLE = 'ja,nein'",
	} {
		s := newStore(t, "")
		s.run(s.read(testdata+"/rows.cql") + awkwardRows)
		for _, table := range []string{"scalars", "texts", "nested", "counts", "shared"} {
			before := s.run("SELECT * FROM " + table)
			s.mustCopy(table+" TO 'f.csv' WITH "+with, "")
			s.run("TRUNCATE " + table)
			s.mustCopy(table+" FROM 'f.csv' WITH "+with, "")
			s.want(s.run("SELECT * FROM "+table), before)
		}
	}
}

// testdata/cqlsh has what cqlsh 6.2 exported of rows.cql from Cassandra 5.0.
func TestReadsWhatCqlshWrites(t *testing.T) {
	s := newStore(t, "")
	// These are cqlsh's losses, which it reads back in the same way.
	s.run(s.read(testdata+"/rows.cql") + `
		UPDATE texts SET v = 'C:\\new\\dir\\', l = ['C:\\new\\dir'] WHERE id = 3;
		UPDATE texts SET v = 'two\nlines\ttab', l = ['two\nlines'] WHERE id = 4;
		UPDATE texts SET v = null WHERE id = 7;
		UPDATE nested SET tp = (null, 'y', false) WHERE id = 2;`)
	for _, table := range []string{"scalars", "texts", "nested", "counts"} {
		want := s.run("SELECT * FROM " + table + "; TRUNCATE " + table)
		s.mustCopy(fmt.Sprintf("%s FROM '%s/cqlsh/%[1]s.csv' WITH HEADER = true", table, testdata), "")
		s.want(s.run("SELECT * FROM "+table), want)
	}
}

func TestFormulasStayText(t *testing.T) {
	s := newStore(t, "CREATE TABLE f (n int PRIMARY KEY, a text, b text, c text, d ascii); INSERT INTO f (n, a, b, c, d) VALUES (-1, '=1', '+1,2', '-x', '@y')")
	s.want(s.mustCopy("f TO STDOUT", ""), `-1,\=1,"\+1,2",\-x,\@y`+"\r\n")
}

func TestFieldNamesAreBareAsCqlshNeeds(t *testing.T) {
	s := newStore(t, `INSERT INTO nested (id, p) VALUES (1, {"Zip": 7})`)
	s.want(s.mustCopy("nested (p) TO STDOUT", ""), "{Zip: 7}\r\n")
}

const people = "CREATE TABLE p (id int PRIMARY KEY, name text, born date, ok boolean, seen timestamp, score double);"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const header, day = "id,name,born,ok,seen,score\n", "'2024-03-25' true '2024-03-25T14:05:00.000Z' 1.5"
	for _, c := range []struct{ with, file, name string }{
		{"", "\ufeff SCORE ,Seen,OK,born,name,Id\r\n\r\n1.5,2024-03-25T15:05:00+01:00,Yes,2024/3/25,a, 1 \r\n,,,,,\r\n", "'a'"},
		{"", "\xff\xfe" + strings.Join(strings.Split(header+"1,a,20240325,1,25 Mar 2024 14:05,1.5", ""), "\x00") + "\x00", "'a'"},
		{"", header + `1.0,C:\dir\a,25.03.2024,T,3/25/2024 2:05 PM,1.5`, `'C:\dir\a'`},
		{"", header + "1,\"a \"\"b\"\"\nc\",\"March 25, 2024\",TRUE,1711375500000,1.5\r", "'a \"b\"\nc'"},
		{"", header + `"1","","2024-03-25","true","2024-03-25 14:05:00 UTC","1.5"`, "null"},
		{"", header + `1,"",2024-03-25 00:00:00,true,2024-03-25 14:05,1.5`, "''"},
		{"AND SKIPLINES = 1 AND DELIMITER = ';' AND DECIMALSEP = ',' AND ENCODING = 'latin1' AND DATETIMEFORMAT = '%s' AND SKIPCOLS = 'x'",
			"Title\nid;name;born;ok;seen;score;X\n1;\xe9;2024-03-25;y;1711375500;1,5;z", "'é'"},
	} {
		s := newStore(t, people)
		s.mustCopy("p FROM STDIN WITH HEADER = true "+c.with, c.file)
		s.want(s.run("SELECT id, name, born, ok, seen, score FROM p"), "1 "+c.name+" "+day)
	}
}

func TestDoubtsNameTheLineAndTheOption(t *testing.T) {
	for file, phrases := range map[string][]string{
		"id;name\n1;a":                     {"line 1", "DELIMITER = ';'"},
		"\"id\"\t\"name\"\n1\ta":           {"line 1", `DELIMITER = '\t'`},
		"Report\n\nid,name\n1,a":           {"line 1", "SKIPLINES = 2"},
		"id,names\n1,a":                    {"line 1", "did you mean name", "SKIPCOLS"},
		"id,score\n1,\"1,5\"":              {"line 2", "DECIMALSEP"},
		"id,score\n1,1,5":                  {"line 2", "3 fields, not 2"},
		"id,score\n1,N/A":                  {"line 2", "NULL = 'N/A'"},
		"id,born\n1,01/02/2024":            {"line 2", "DATETIMEFORMAT"},
		"id,born\n1,25032024":              {"line 2", "'%d%m%Y'"},
		"id,seen\n1,202401021030":          {"line 2", "'%Y%m%d%H%M'"},
		"id,seen\n1,20240102103000":        {"line 2", "'%Y%m%d%H%M%S'"},
		"id,born\n1,45000":                 {"line 2", "DATETIMEFORMAT"},
		"id,seen\n1,1711375500":            {"line 2", "DATETIMEFORMAT = '%s'"},
		"id,seen\n1,2023-02-30 10:00:00":   {"line 2", "not a day"},
		"id,name\n1,\\\\server\\share":     {"line 2", `ESCAPE = '"'`},
		"id,name\n1,\"dir\\\"\n":           {"line 2", "never closed", "ESCAPE"},
		"id,name\n1,caf\xe9":               {"line 2", "ENCODING"},
		"i\x00d\x00,\x00o\x00k\x00\n\x001": {"line 1", "ENCODING"},
		"id,name\n,a":                      {"line 2", "primary key column id"},
		"id,\n1,a":                         {"line 2", "no name in the header"},
	} {
		s := newStore(t, people)
		_, err := s.copy("p FROM STDIN WITH HEADER = true", file)
		for _, phrase := range phrases {
			if said := fmt.Sprint(s.said, err); err == nil || !strings.Contains(said, phrase) {
				t.Errorf("%q: %s lacks %q", file, said, phrase)
			}
		}
		s.want(s.run("SELECT * FROM p"), "")
	}
}

func TestDatesOfDigitsAlone(t *testing.T) {
	for _, c := range []struct{ column, format, text, want string }{
		{"born", "%d%m%Y", "25032024", "'2024-03-25'"},
		{"seen", "%Y%m%d%H%M", "202401021030", "'2024-01-02T10:30:00.000Z'"},
		{"seen", "%Y%m%d%H%M%S", "20240102103005", "'2024-01-02T10:30:05.000Z'"},
		{"seen", "%Q", "202401021030", "'1976-05-31T14:30:21.030Z'"},
	} {
		s := newStore(t, people)
		s.mustCopy(fmt.Sprintf("p (id, %s) FROM STDIN WITH DATETIMEFORMAT = '%s'", c.column, c.format), "1,"+c.text)
		s.want(s.run("SELECT "+c.column+" FROM p"), c.want)
	}
}

func TestTimeWithoutColonsIsInDoubt(t *testing.T) {
	s := newStore(t, "CREATE TABLE c (id int PRIMARY KEY, at time)")
	_, err := s.copy("c FROM STDIN", "1,1230\n2,45000000000000\n")
	s.want(fmt.Sprint(err), "1 row rejected: see import_app_c.err")
	s.want(s.run("SELECT * FROM c"), "2 '12:30:00.000000000'")
}

func TestKeyOfEmptyTextsIsNoEmptyRow(t *testing.T) {
	s := newStore(t, "CREATE TABLE e (a text, b text, v text, PRIMARY KEY ((a, b)))")
	s.mustCopy("e FROM STDIN", `"","",`+"\n,,\n\n")
	s.want(s.run("SELECT * FROM e"), "'' '' null")
}

func TestRejectedRowsAreFiled(t *testing.T) {
	s := newStore(t, "CREATE TABLE k (id text PRIMARY KEY, n int)")
	long := strings.Repeat("k", 70_000)
	_, err := s.copy("k FROM STDIN", "a,1\n\"b\nb\",x\nc,3\n"+long+",4\ne,5\n\\.\nf,6")
	s.want(fmt.Sprint(err), "2 rows rejected: see import_app_k.err")
	s.want(s.run("SELECT * FROM k"), "'a' 1\n'c' 3\n'e' 5")
	filed := s.read("import_app_k.err")
	for _, part := range []string{"# STDIN: line 2: column n:", "\n\"b\nb\",x\n# STDIN: line 5: ", "\n" + long + ",4\n"} {
		if !strings.Contains(filed, part) {
			t.Errorf("the error file lacks %.50q", part)
		}
	}
}

func TestEmptyFieldsTTLAndOrder(t *testing.T) {
	s := newStore(t, "")
	s.mustCopy("texts (id, v, l) FROM STDIN WITH TTL = 60", "1,z,['x']\n1,a,['y']\n1,,\n")
	s.want(s.run("SELECT v, l, TTL(v) FROM texts"), "'a' ['y'] 60")
	s.mustCopy("texts (id, v) FROM STDIN WITH TOMBSTONES = true", "1,\n")
	s.want(s.run("SELECT v, l FROM texts"), "null ['y']")
}

func TestManyRowsInSeveralFiles(t *testing.T) {
	s := newStore(t, "")
	var file strings.Builder
	for id := range 9000 {
		fmt.Fprintf(&file, "%d,skipped,v%[1]d\n", id)
	}
	s.mustCopy("texts (id, x, v) FROM STDIN WITH SKIPCOLS = 'x' AND SKIPROWS = 1000 AND MAXROWS = 7000", file.String())
	s.want(s.run("SELECT count(*), min(id), max(id) FROM texts"), "7000 1000 7999")
	before := s.run("SELECT * FROM texts")
	s.mustCopy("texts TO 'low' WITH ENDTOKEN = 0 AND PAGESIZE = 300 AND MAXOUTPUTSIZE = 1000 AND HEADER = true", "")
	s.mustCopy("texts TO 'high' WITH BEGINTOKEN = 0 AND HEADER = true", "")
	s.want(fmt.Sprint(strings.Count(s.read("low.1"), "\n")), "1001")
	s.run("TRUNCATE texts")
	s.mustCopy("texts FROM 'low*, high' WITH HEADER = true", "")
	s.want(s.said[len(s.said)-1][:19], "7,000 rows imported")
	s.want(s.run("SELECT * FROM texts"), before)
}

func TestTuningOptionsGetOneNotice(t *testing.T) {
	s := newStore(t, "")
	s.mustCopy("texts (id, v) FROM STDIN WITH NUMPROCESSES = 4 AND chunksize = '50' AND PREPAREDSTATEMENTS = False", "1,a\n")
	s.want(strings.Join(s.said[:len(s.said)-1], "\n"), "Options that only tune cqlsh have no effect here: CHUNKSIZE, NUMPROCESSES, PREPAREDSTATEMENTS.")
	s.mustCopy("texts (id, v) TO 'out' WITH PAGETIMEOUT = 60 AND MAXATTEMPTS = 10", "")
	s.want(s.read("out"), "1,a\r\n")
}

func TestRefusals(t *testing.T) {
	s := newStore(t, "")
	for command, phrase := range map[string]string{
		"texts FROM STDIN WITH CONFIGFILE = 'absent'":       "absent: no such file",
		"texts FROM STDIN WITH RATEFILE = 'absent/f'":       "RATEFILE",
		"texts FROM STDIN WITH EPOCHUNIT = 'days'":          "it takes 's', 'ms'",
		"texts FROM STDIN WITH NUMPROCESSES = 0":            "NUMPROCESSES cannot be '0'",
		"texts FROM STDIN WITH PREPAREDSTATEMENTS = maybe":  "true or false",
		"texts FROM STDIN WITH HEADRE = true":               "did you mean HEADER",
		"texts TO STDOUT WITH TTL = 1":                      "only for COPY FROM",
		"texts FROM STDIN WITH DELIMITER = 'ab'":            "one ASCII character",
		"texts FROM STDIN WITH TTL = 1e999999":              "whole number",
		"texts FROM f.csv":                                  "single quotes",
		"texts FROM 'absent'":                               "no file 'absent'",
		"texts (v) FROM STDIN":                              "primary key column id is missing",
		"texts (id, v) FROM STDIN":                          "HEADER = true",
		"texts (id, l) FROM STDIN WITH MAXPARSEERRORS = 0":  "MAXPARSEERRORS",
		"counts FROM STDIN WITH TTL = 5 AND HEADER = false": "counter table",
		"texts (nope) TO STDOUT":                            "nope",
	} {
		if _, err := s.copy(command, "id,v\n"); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%s: got %v, want %q", command, err, phrase)
		}
	}
}
