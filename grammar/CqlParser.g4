// The statements of CQL: Cassandra 5.0's, and Mayfly's own.
//
// Alternatives share no long prefix, so the parser decides within a few tokens.
// Where a keyword can also be read as a name, the earlier alternative wins.
// Package cql checks what is easier to explain than to spell out here, such as
// that a value holds no column.
parser grammar CqlParser;

options { tokenVocab = CqlLexer; }

root : statement ';'* EOF | unsupported;

statement
    : selectRows | insertRow | updateRows | deleteRows | batch | use | truncate
    | createKeyspace | alterKeyspace | dropKeyspace
    | createTable | alterTable | dropTable
    | createType | alterType | dropType
    | createIndex | dropIndex | describe
    | createRole | alterRole | createUser | alterUser | dropRole
    | grantPermissions | grantRole | listRoles | listUsers | listPermissions
    | expire | persist | createExpiry | changeExpiry
    | advanceClock | callProcedure
    ;

// These are refused by name, whatever follows.
unsupported
    : (CREATE | ALTER | DROP) MATERIALIZED VIEW
    | (CREATE (OR REPLACE)? | DROP) (FUNCTION | AGGREGATE)
    | (CREATE | DROP) TRIGGER
    | (ADD | DROP) IDENTITY
    ;

// Reading.

selectRows
    : SELECT JSON? DISTINCT? ('*' | selector (',' selector)*)
      FROM qualifiedName
      where?
      (GROUP BY exprs)?
      (ORDER BY ordering (',' ordering)*)?
      (PER PARTITION LIMIT perPartition=count)?
      (LIMIT limit=count)?
      (ALLOW FILTERING)?
    ;

selector : expr (AS name)?;
ordering : name (ANN OF expr)? (ASC | DESC)?;
count    : INTEGER | marker;
where    : WHERE relation (AND relation)*;

relation
    : target predicate
    | TOKEN? names predicate
    | '(' relation ')'
    | EXPR '(' name ',' expr ')'
    ;

target : name ('[' expr ']' | '.' field=name)?;

predicate
    : op=('=' | '!=' | '<' | '<=' | '>' | '>=' | LIKE) expr
    | op=CONTAINS KEY? expr
    | op=IN (marker | '(' exprs? ')')
    | op=IS NOT NULL
    ;

// Writing.

insertRow
    : INSERT INTO qualifiedName
      (names VALUES '(' exprs ')' | JSON (STRING | marker) (DEFAULT (NULL | UNSET))?)
      ifNotExists?
      using?
    ;

updateRows
    : UPDATE qualifiedName using? SET assignment (',' assignment)* where conditions?
    ;

deleteRows
    : DELETE (target (',' target)*)? FROM qualifiedName (USING TIMESTAMP count)? where conditions?
    ;

batch
    : BEGIN (UNLOGGED | COUNTER)? BATCH using?
      ((insertRow | updateRows | deleteRows | expire | persist) ';'?)*
      APPLY BATCH
    ;

assignment
    : target ('=' name INTEGER | op=('=' | '+=' | '-=') expr) // the first is `n = n -1`
    ;

using       : USING usingOption (AND usingOption)*;
usingOption : TIMESTAMP count | TTL (KEEP | period) | EXPIRY expr | JITTER period;
conditions  : ifExists | IF condition (AND condition)*;
condition   : target predicate;

use      : USE name;
truncate : TRUNCATE tableWord? qualifiedName;

// Schema.

createKeyspace : CREATE KEYSPACE ifNotExists? name properties;
alterKeyspace  : ALTER KEYSPACE ifExists? name properties;
dropKeyspace   : DROP KEYSPACE ifExists? name;

createTable
    : CREATE tableWord ifNotExists? qualifiedName
      '(' tableElement (',' tableElement?)* ')'
      (WITH tableProperty (AND tableProperty)*)?
    ;

tableElement
    : column (PRIMARY KEY)?
    | PRIMARY KEY '(' (partition=name | names) (',' clustering+=name)* ')'
    ;

tableProperty
    : property
    | CLUSTERING ORDER BY '(' clusteringOrder (',' clusteringOrder)* ')'
    | COMPACT STORAGE
    ;

column          : name dataType STATIC? mask?;
mask            : MASKED WITH (DEFAULT | call);
clusteringOrder : name (ASC | DESC);

alterTable : ALTER tableWord ifExists? qualifiedName tableChange;

tableChange
    : ADD ifNotExists? (column | '(' column (',' column)* ')')
    | DROP COMPACT STORAGE
    | DROP ifExists? (name | names) (USING TIMESTAMP INTEGER)?
    | ALTER ifExists? name (TYPE dataType | mask | DROP MASKED)
    | renames
    | properties
    ;

dropTable : DROP tableWord ifExists? qualifiedName;

createType : CREATE TYPE ifNotExists? qualifiedName '(' typeField (',' typeField?)* ')';
typeField  : name dataType;
dropType   : DROP TYPE ifExists? qualifiedName;

alterType
    : ALTER TYPE ifExists? qualifiedName
      (ADD ifNotExists? typeField | renames | ALTER name TYPE dataType)
    ;

renames : RENAME ifExists? name TO name (AND name TO name)*;

createIndex
    : CREATE CUSTOM? INDEX ifNotExists? name?
      ON qualifiedName '(' (indexTarget (',' indexTarget)*)? ')'
      (USING STRING)?
      properties?
    ;

indexTarget : name | part=(KEYS | VALUES | ENTRIES | FULL) '(' name ')';
dropIndex   : DROP INDEX ifExists? qualifiedName;

properties : WITH property (AND property)*;
property   : name '=' (constant | keyword | textMap);
textMap    : '{' (constant ':' constant (',' constant ':' constant)*)? '}';

describe
    : (DESCRIBE | DESC)
      ( subject=(CLUSTER | KEYSPACES | TABLES | COLUMNFAMILIES | TYPES | FUNCTIONS | AGGREGATES | EXPIRIES)
      | FULL? subject=SCHEMA
      | ONLY? subject=KEYSPACE name?
      | subject=(TABLE | COLUMNFAMILY | INDEX | TYPE | FUNCTION | AGGREGATE | EXPIRY) qualifiedName
      | MATERIALIZED subject=VIEW qualifiedName
      | qualifiedName
      )
      (WITH INTERNALS)?
    ;

// Roles and permissions.

createRole  : CREATE ROLE ifNotExists? role roleOptions?;
alterRole   : ALTER ROLE ifExists? role roleOptions?;
createUser  : CREATE USER ifNotExists? user userOptions;
alterUser   : ALTER USER ifExists? user userOptions;
dropRole    : DROP (ROLE ifExists? role | USER ifExists? user);
roleOptions : WITH roleOption (AND roleOption)*;
userOptions : (WITH HASHED? PASSWORD STRING)? (SUPERUSER | NOSUPERUSER)?;

roleOption
    : HASHED? option=PASSWORD '=' STRING
    | option=(SUPERUSER | LOGIN) '=' BOOLEAN
    | option=OPTIONS '=' textMap
    | ACCESS TO (ALL option=DATACENTERS | option=DATACENTERS textSet)
    | ACCESS FROM (ALL option=CIDRS | option=CIDRS textSet)
    ;

textSet : '{' STRING (',' STRING)* '}';

grantPermissions : GRANT permissions ON resource TO role | REVOKE permissions ON resource FROM role;
grantRole        : GRANT role TO role | REVOKE role FROM role;
listRoles        : LIST ROLES (OF role)? NORECURSIVE?;
listUsers        : LIST USERS;
listPermissions  : LIST permissions (ON resource)? (OF role)? NORECURSIVE?;

permissions : ALL PERMISSIONS? | permission (',' permission)*;

permission
    : (CREATE | ALTER | DROP | SELECT | MODIFY | AUTHORIZE | DESCRIBE | EXECUTE | UNMASK | SELECT_MASKED)
      PERMISSION?
    ;

resource
    : ALL kind=(KEYSPACES | ROLES | MBEANS)
    | ALL kind=TABLES IN KEYSPACE name
    | ALL kind=FUNCTIONS (IN KEYSPACE name)?
    | kind=KEYSPACE name
    | kind=ROLE role
    | kind=FUNCTION qualifiedName '(' (dataType (',' dataType)*)? ')'
    | kind=(MBEAN | MBEANS) STRING
    | tableWord? qualifiedName
    ;

role : name | STRING;
user : WORD | STRING;

// Mayfly's own statements.

expire
    : EXPIRE (target (',' target)*)? FROM qualifiedName using where
      (IF (when=(NO | HAS) TTL | when=(LATER | SOONER)))?
    ;

persist : PERSIST (target (',' target)*)? FROM qualifiedName where;

createExpiry : CREATE EXPIRY ifNotExists? name ON qualifiedName '(' name ')' AFTER period where?;

changeExpiry
    : ALTER EXPIRY ifExists? qualifiedName AFTER period
    | (DROP | PAUSE | RESUME) EXPIRY ifExists? qualifiedName
    ;

period : DURATION | INTEGER | marker | hint;

advanceClock  : ADVANCE CLOCK period;
callProcedure : CALL name '(' (argument (',' argument)*)? ')';
argument      : name '=' expr;

// Terms and selectors. Package cql gives the operators their precedence.

exprs   : expr (',' expr)*;
expr    : operand (ops+=('+' | '-' | '*' | '/' | '%') operand)*;
operand : '-'? atom accessor*;

atom
    : constant | NULL | marker | call | cast | name | hint | tuple | sequence | braces
    ;

accessor : '.' name | '[' (from=expr ('..' to=expr?)? | '..' to=expr) ']';
constant : STRING | INTEGER | FLOAT | BOOLEAN | DURATION | UUID | BLOB | NAN | INFINITY;
marker   : '?' | ':' name;
call     : (name '.')? functionName '(' ('*' | exprs)? ')';
cast     : CAST '(' expr AS dataType ')';
hint     : '(' dataType ')' (atom | '-' nonFinite=(NAN | INFINITY));
tuple    : '(' exprs ')';
sequence : '[' exprs? ']';
braces   : '{' (expr ((',' expr)* | isMap=':' expr (',' expr ':' expr)*))? '}';

dataType
    : form=(FROZEN | LIST | SET) '<' dataType '>'
    | form=MAP '<' dataType ',' dataType '>'
    | form=TUPLE '<' dataType (',' dataType)* '>'
    | form=VECTOR '<' dataType ',' INTEGER '>'
    | qualifiedName
    | STRING
    ;

// Names.

ifExists      : IF EXISTS;
ifNotExists   : IF NOT EXISTS;
tableWord     : TABLE | COLUMNFAMILY;
names         : '(' name (',' name)* ')';
qualifiedName : name ('.' name)?;
name          : WORD | QUOTED_NAME | keyword | CAST | DISTINCT | JSON | KEY;
functionName  : WORD | QUOTED_NAME | keyword | TOKEN;

// The unreserved keywords, less four that would be ambiguous as names of functions.
keyword
    : ACCESS | ADVANCE | AFTER | AGGREGATE | AGGREGATES | ALL | ANN | AS | CALL | CIDRS
    | CLOCK | CLUSTER | CLUSTERING | COLUMNFAMILIES | COMPACT | CONTAINS | COUNTER | CUSTOM
    | DATACENTERS | DEFAULT | EXISTS | EXPIRE | EXPIRIES | EXPIRY | EXPR | FILTERING
    | FROZEN | FUNCTION | FUNCTIONS | GROUP | HAS | HASHED | IDENTITY | INTERNALS | JITTER
    | KEEP | KEYS | KEYSPACES | LATER | LIKE | LIST | LOGIN | MAP | MASKED | MBEAN | MBEANS
    | NO | NOSUPERUSER | ONLY | OPTIONS | PARTITION | PASSWORD | PAUSE | PER | PERMISSION
    | PERMISSIONS | PERSIST | REPLACE | RESUME | ROLE | ROLES | SELECT_MASKED | SOONER
    | STATIC | STORAGE | SUPERUSER | TABLES | TIMESTAMP | TRIGGER | TTL | TUPLE | TYPE
    | TYPES | UNMASK | UNSET | USER | USERS | VALUES | VECTOR
    ;
