package csvcopy_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
)

func TestConfigFile(t *testing.T) {
	s := newStore(t, "INSERT INTO texts (id) VALUES (1)")
	s.must(os.WriteFile("rc", []byte("\ufeff[copy-to:app.texts]\r\nnull = table\r\n[copy]\r\nnull = any\r\ndelimiter = ;\r\nttl = 5\r\n"+
		"[copy-to]\r\nheader = true\r\n[copy:app.other]\r\ndelimiter = |\r\n[copy-from]\r\nheadre = true\r\n"), 0o600))
	s.want(s.mustCopy("texts (id, v) TO STDOUT WITH CONFIGFILE = 'rc'", ""), "id;v\r\n1;table\r\n")
	s.want(s.mustCopy("texts (id, v) TO STDOUT WITH CONFIGFILE = 'rc' AND HEADER = false", ""), "1;table\r\n")
	_, err := s.copy("texts FROM STDIN WITH CONFIGFILE = 'rc'", "")
	s.wantSaid(err, "rc: unrecognized COPY option HEADRE")
}

func TestRateFile(t *testing.T) {
	s := newStore(t, "")
	s.mustCopy("texts (id) FROM STDIN WITH RATEFILE = 'rates' AND REPORTFREQUENCY = 0 AND MAXBATCHSIZE = 2", "1\n2\n3\n")
	if rates := s.read("rates"); !strings.HasPrefix(rates, "Processed: 2 rows; ") || !strings.Contains(rates, "\nProcessed: 3 rows; ") {
		t.Errorf("got %q", rates)
	}
}

// lossy is a session that carries out the next few batches and pages, and loses their answers.
type lossy struct {
	session.Session
	losses int
}

func (l *lossy) Execute(ctx context.Context, req *session.Request, res *session.Result) error {
	err := l.Session.Execute(ctx, req, res)
	if l.losses > 0 && (req.Batch != nil || req.PagingState != nil) {
		l.losses--
		res.Reset()
		return &cqlerr.Error{Code: cqlerr.WriteTimeout, Message: "too slow"}
	}
	return err
}

func TestRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStore(t, "")
		flaky := &lossy{Session: s.session, losses: 4}
		s.session = flaky
		s.mustCopy("texts (id, l) FROM STDIN", "1,['a']\n2,['b']\n")
		s.wantSaid(nil, "Attempt 4 of 5 failed", "2 rows imported")

		flaky.losses = 1
		s.want(s.mustCopy("texts (id, l) TO STDOUT WITH PAGESIZE = 1", ""), "1,['a']\r\n2,['b']\r\n")

		flaky.losses = 2
		_, err := s.copy("texts (id) FROM STDIN WITH MAXATTEMPTS = 2", "3\n4\n")
		s.wantSaid(err, "lines 1 to 2 may not be written", "MAXATTEMPTS = 2")

		flaky.losses = 1
		_, err = s.copy("counts FROM STDIN", "1,5\n")
		s.wantSaid(err, "lines 1 to 1 may not be written")
		s.want(s.run("SELECT n FROM counts"), "5")
	})
}
