// The tokens of CQL.
//
// Package cql reads these tokens with a scanner that never allocates. Its tests
// hold that scanner to the lexer generated from this file.
lexer grammar CqlLexer;

options { caseInsensitive = true; }

// Reserved words, which are names only inside double quotes.

ADD            : 'ADD';
ALLOW          : 'ALLOW';
ALTER          : 'ALTER';
AND            : 'AND';
APPLY          : 'APPLY';
ASC            : 'ASC';
AUTHORIZE      : 'AUTHORIZE';
BATCH          : 'BATCH';
BEGIN          : 'BEGIN';
BY             : 'BY';
COLUMNFAMILY   : 'COLUMNFAMILY';
CREATE         : 'CREATE';
DELETE         : 'DELETE';
DESC           : 'DESC';
DESCRIBE       : 'DESCRIBE';
DROP           : 'DROP';
ENTRIES        : 'ENTRIES';
EXECUTE        : 'EXECUTE';
FROM           : 'FROM';
FULL           : 'FULL';
GRANT          : 'GRANT';
IF             : 'IF';
IN             : 'IN';
INDEX          : 'INDEX';
INFINITY       : 'INFINITY';
INSERT         : 'INSERT';
INTO           : 'INTO';
IS             : 'IS';
KEYSPACE       : 'KEYSPACE';
LIMIT          : 'LIMIT';
MATERIALIZED   : 'MATERIALIZED';
MODIFY         : 'MODIFY';
NAN            : 'NAN';
NORECURSIVE    : 'NORECURSIVE';
NOT            : 'NOT';
NULL           : 'NULL';
OF             : 'OF';
ON             : 'ON';
OR             : 'OR';
ORDER          : 'ORDER';
PRIMARY        : 'PRIMARY';
RENAME         : 'RENAME';
REVOKE         : 'REVOKE';
SCHEMA         : 'SCHEMA';
SELECT         : 'SELECT';
SET            : 'SET';
TABLE          : 'TABLE';
TO             : 'TO';
TOKEN          : 'TOKEN';
TRUNCATE       : 'TRUNCATE';
UNLOGGED       : 'UNLOGGED';
UPDATE         : 'UPDATE';
USE            : 'USE';
USING          : 'USING';
VIEW           : 'VIEW';
WHERE          : 'WHERE';
WITH           : 'WITH';

// Other keywords, which are also names.

ACCESS         : 'ACCESS';
ADVANCE        : 'ADVANCE';
AFTER          : 'AFTER';
AGGREGATE      : 'AGGREGATE';
AGGREGATES     : 'AGGREGATES';
ALL            : 'ALL';
ANN            : 'ANN';
AS             : 'AS';
CALL           : 'CALL';
CAST           : 'CAST';
CIDRS          : 'CIDRS';
CLOCK          : 'CLOCK';
CLUSTER        : 'CLUSTER';
CLUSTERING     : 'CLUSTERING';
COLUMNFAMILIES : 'COLUMNFAMILIES';
COMPACT        : 'COMPACT';
CONTAINS       : 'CONTAINS';
COUNTER        : 'COUNTER';
CUSTOM         : 'CUSTOM';
DATACENTERS    : 'DATACENTERS';
DEFAULT        : 'DEFAULT';
DISTINCT       : 'DISTINCT';
EXISTS         : 'EXISTS';
EXPIRE         : 'EXPIRE';
EXPIRIES       : 'EXPIRIES';
EXPIRY         : 'EXPIRY';
EXPR           : 'EXPR';
FILTERING      : 'FILTERING';
FROZEN         : 'FROZEN';
FUNCTION       : 'FUNCTION';
FUNCTIONS      : 'FUNCTIONS';
GROUP          : 'GROUP';
HAS            : 'HAS';
HASHED         : 'HASHED';
IDENTITY       : 'IDENTITY';
INTERNALS      : 'INTERNALS';
JITTER         : 'JITTER';
JSON           : 'JSON';
KEEP           : 'KEEP';
KEY            : 'KEY';
KEYS           : 'KEYS';
KEYSPACES      : 'KEYSPACES';
LATER          : 'LATER';
LIKE           : 'LIKE';
LIST           : 'LIST';
LOGIN          : 'LOGIN';
MAP            : 'MAP';
MASKED         : 'MASKED';
MBEAN          : 'MBEAN';
MBEANS         : 'MBEANS';
NO             : 'NO';
NOSUPERUSER    : 'NOSUPERUSER';
ONLY           : 'ONLY';
OPTIONS        : 'OPTIONS';
PARTITION      : 'PARTITION';
PASSWORD       : 'PASSWORD';
PAUSE          : 'PAUSE';
PER            : 'PER';
PERMISSION     : 'PERMISSION';
PERMISSIONS    : 'PERMISSIONS';
PERSIST        : 'PERSIST';
REPLACE        : 'REPLACE';
RESUME         : 'RESUME';
ROLE           : 'ROLE';
ROLES          : 'ROLES';
SELECT_MASKED  : 'SELECT_MASKED';
SOONER         : 'SOONER';
STATIC         : 'STATIC';
STORAGE        : 'STORAGE';
SUPERUSER      : 'SUPERUSER';
TABLES         : 'TABLES';
TIMESTAMP      : 'TIMESTAMP';
TRIGGER        : 'TRIGGER';
TTL            : 'TTL';
TUPLE          : 'TUPLE';
TYPE           : 'TYPE';
TYPES          : 'TYPES';
UNMASK         : 'UNMASK';
UNSET          : 'UNSET';
USER           : 'USER';
USERS          : 'USERS';
VALUES         : 'VALUES';
VECTOR         : 'VECTOR';

// Punctuation.

LPAREN     : '(';
RPAREN     : ')';
LBRACKET   : '[';
RBRACKET   : ']';
LBRACE     : '{';
RBRACE     : '}';
COMMA      : ',';
SEMICOLON  : ';';
COLON      : ':';
DOT        : '.';
RANGE      : '..';
QUESTION   : '?';
EQ         : '=';
NE         : '!=';
LT         : '<';
LE         : '<=';
GT         : '>';
GE         : '>=';
PLUS       : '+';
MINUS      : '-';
STAR       : '*';
SLASH      : '/';
PERCENT    : '%';
PLUS_EQ    : '+=';
MINUS_EQ   : '-=';

// Constants. The sign belongs to the number, so `a -1` is not a subtraction.

STRING  : '\'' (~'\'' | '\'\'')* '\'' | '$$' .*? '$$';
BOOLEAN : 'TRUE' | 'FALSE';
INTEGER : '-'? DIGITS;
BLOB    : '0X' HEX*;
UUID    : HEX4 HEX4 '-' HEX4 '-' HEX4 '-' HEX4 '-' HEX4 HEX4 HEX4;

FLOAT
    : INTEGER ('.' DIGITS?)? EXPONENT
    | INTEGER '.' DIGITS
    | INTEGER '.' {p.GetInputStream().LA(1) != '.'}? // 1..3 is a slice
    ;

DURATION : '-'? ((DIGITS UNIT)+ | ISO_DURATION);

// Names.

WORD        : [A-Z] [A-Z0-9_]*;
QUOTED_NAME : '"' (~'"' | '""')* '"';

SPACE         : [ \t\r\n]+ -> skip;
LINE_COMMENT  : ('--' | '//') ~[\r\n]* -> skip;
BLOCK_COMMENT : '/*' .*? '*/' -> skip;

// Any other character, for the parser to refuse.
STRAY : .;

fragment DIGITS   : [0-9]+;
fragment DIGIT2   : [0-9] [0-9];
fragment HEX      : [0-9A-F];
fragment HEX4     : HEX HEX HEX HEX;
fragment EXPONENT : 'E' [+-]? DIGITS;
fragment UNIT     : 'Y' | 'MO' | 'W' | 'D' | 'H' | 'M' | 'S' | 'MS' | 'US' | MICRO 'S' | 'NS';

fragment MICRO options { caseInsensitive = false; } : '\u00B5';

// ISO 8601 is in upper case only, which leaves `p1d` free to be a name.
fragment ISO_DURATION options { caseInsensitive = false; }
    : 'P' (ISO_DATE ISO_TIME? | ISO_TIME | DIGITS 'W')
    | 'P' DIGIT2 DIGIT2 '-' DIGIT2 '-' DIGIT2 'T' DIGIT2 ':' DIGIT2 ':' DIGIT2
    ;

fragment ISO_DATE options { caseInsensitive = false; }
    : DIGITS 'Y' (DIGITS 'M')? (DIGITS 'D')? | DIGITS 'M' (DIGITS 'D')? | DIGITS 'D'
    ;

fragment ISO_TIME options { caseInsensitive = false; }
    : 'T' (DIGITS 'H' (DIGITS 'M')? (DIGITS 'S')? | DIGITS 'M' (DIGITS 'S')? | DIGITS 'S')
    ;
