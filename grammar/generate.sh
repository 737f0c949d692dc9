#!/bin/sh
# Regenerates the lexer and the parser from the .g4 files beside this script.
set -eu
cd "$(dirname "$0")"

version=4.13.2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mvn --batch-mode --quiet dependency:copy \
	-Dartifact="org.antlr:antlr4:$version:jar:complete" -DoutputDirectory="$work"
java -jar "$work/antlr4-$version-complete.jar" -Werror -Dlanguage=Go -package grammar \
	-no-listener -o "$work" CqlLexer.g4 CqlParser.g4

# ANTLR ends each rule with an unreachable goto, so that its label is never
# unused. go vet objects, but not to the same goto under a false condition.
gofmt "$work/cql_lexer.go" >cql_lexer.go
awk '
	/^\treturn localctx$/ { next }
	/goto errorExit \/\/ Trick/ { print "if false { goto errorExit }\nreturn localctx"; next }
	{ print }
' "$work/cql_parser.go" | gofmt >cql_parser.go
