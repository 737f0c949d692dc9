package cql

import (
	"slices"
	"strings"

	"github.com/antlr4-go/antlr/v4"

	g "github.com/mayfly-db/mayfly/grammar"
)

// schemaStatement returns nil if c is some other kind of statement.
func (b *builder) schemaStatement(c antlr.Tree) Statement {
	switch c := c.(type) {
	case *g.CreateKeyspaceContext:
		return &CreateKeyspace{IfNotExists: c.IfNotExists() != nil, Keyspace: b.name(c.Name()), Options: b.properties(c.Properties())}
	case *g.AlterKeyspaceContext:
		return &AlterKeyspace{IfExists: c.IfExists() != nil, Keyspace: b.name(c.Name()), Options: b.properties(c.Properties())}
	case *g.DropKeyspaceContext:
		return &DropKeyspace{IfExists: c.IfExists() != nil, Keyspace: b.name(c.Name())}
	case *g.CreateTableContext:
		return b.createTable(c)
	case *g.AlterTableContext:
		return b.alterTable(c)
	case *g.DropTableContext:
		return &DropTable{IfExists: c.IfExists() != nil, Table: b.qualifiedName(c.QualifiedName())}
	case *g.CreateTypeContext:
		return &CreateType{IfNotExists: c.IfNotExists() != nil, Type: b.qualifiedName(c.QualifiedName()), Fields: each(c.AllTypeField(), b.typeField)}
	case *g.AlterTypeContext:
		return b.alterType(c)
	case *g.DropTypeContext:
		return &DropType{IfExists: c.IfExists() != nil, Type: b.qualifiedName(c.QualifiedName())}
	case *g.CreateIndexContext:
		return b.createIndex(c)
	case *g.DropIndexContext:
		return &DropIndex{IfExists: c.IfExists() != nil, Index: b.qualifiedName(c.QualifiedName())}
	case *g.DescribeContext:
		return b.describe(c)
	}
	return nil
}

func (b *builder) createTable(c *g.CreateTableContext) Statement {
	s := &CreateTable{IfNotExists: c.IfNotExists() != nil, Table: b.qualifiedName(c.QualifiedName())}
	for _, element := range c.AllTableElement() {
		key := PrimaryKey{Clustering: b.names(element.GetClustering())}
		switch {
		case element.Column() != nil:
			column := b.column(element.Column())
			s.Columns, key.Partition = append(s.Columns, column), []string{column.Name}
		case element.Names() != nil:
			key.Partition = b.names(element.Names().AllName())
		default:
			key.Partition = []string{b.name(element.GetPartition())}
		}
		if element.PRIMARY() != nil {
			s.PrimaryKeys = append(s.PrimaryKeys, key)
		}
	}
	var properties []g.IPropertyContext
	for _, property := range c.AllTableProperty() {
		if property.COMPACT() != nil {
			refuseFeature(g.CqlLexerCOMPACT)
		}
		if property.Property() != nil {
			properties = append(properties, property.Property())
		}
		for _, order := range property.AllClusteringOrder() {
			s.ClusteringOrder = append(s.ClusteringOrder, Ordering{b.name(order.Name()), order.DESC() != nil})
		}
	}
	s.Options = b.options(properties)
	return s
}

func (b *builder) column(c g.IColumnContext) ColumnDefinition {
	if c.Mask() != nil {
		refuseFeature(g.CqlLexerMASKED)
	}
	return ColumnDefinition{b.name(c.Name()), b.dataType(c.DataType()), c.STATIC() != nil}
}

func (b *builder) typeField(c g.ITypeFieldContext) ColumnDefinition {
	return ColumnDefinition{Name: b.name(c.Name()), Type: b.dataType(c.DataType())}
}

func (b *builder) alterTable(c *g.AlterTableContext) Statement {
	s := &AlterTable{IfExists: c.IfExists() != nil, Table: b.qualifiedName(c.QualifiedName())}
	change := c.TableChange()
	s.Lenient = change.IfExists() != nil || change.IfNotExists() != nil
	switch {
	case change.COMPACT() != nil:
		refuseFeature(g.CqlLexerCOMPACT)
	case change.TYPE() != nil:
		refuse("Altering column types is no longer supported")
	case change.ALTER() != nil:
		refuseFeature(g.CqlLexerMASKED)
	case change.Names() != nil:
		s.Drop = b.names(change.Names().AllName())
	case change.Name() != nil:
		s.Drop = []string{b.name(change.Name())}
	case change.Renames() != nil:
		s.Rename, s.Lenient = b.renames(change.Renames())
	default:
		s.Add, s.Options = each(change.AllColumn(), b.column), b.properties(change.Properties())
	}
	if timestamp := change.INTEGER(); timestamp != nil {
		s.DropTimestamp = new(b.integer(change, timestamp, 64))
	}
	return s
}

func (b *builder) alterType(c *g.AlterTypeContext) Statement {
	s := &AlterType{IfExists: c.IfExists() != nil, Type: b.qualifiedName(c.QualifiedName())}
	switch {
	case c.TypeField() != nil:
		s.Add, s.Lenient = new(b.typeField(c.TypeField())), c.IfNotExists() != nil
	case c.Renames() != nil:
		s.Rename, s.Lenient = b.renames(c.Renames())
	default:
		refuse("Altering field types is no longer supported")
	}
	return s
}

func (b *builder) renames(c g.IRenamesContext) (renames []Rename, ifExists bool) {
	for pair := range slices.Chunk(b.names(c.AllName()), 2) {
		renames = append(renames, Rename{pair[0], pair[1]})
	}
	return renames, c.IfExists() != nil
}

func (b *builder) createIndex(c *g.CreateIndexContext) Statement {
	s := &CreateIndex{
		Custom: c.CUSTOM() != nil, IfNotExists: c.IfNotExists() != nil,
		Index: Name{Name: b.name(c.Name())}, Table: b.qualifiedName(c.QualifiedName()),
		Options: b.properties(c.Properties()),
	}
	for _, target := range c.AllIndexTarget() {
		built := IndexTarget{Column: b.name(target.Name())}
		if part := target.GetPart(); part != nil {
			built.Part = strings.ToLower(part.GetText())
		}
		s.Targets = append(s.Targets, built)
	}
	if class := c.STRING(); class != nil {
		s.Class = unquote(class.GetText())
	}
	return s
}

func (b *builder) properties(c g.IPropertiesContext) []Option {
	if c == nil {
		return nil
	}
	return b.options(c.AllProperty())
}

func (b *builder) options(properties []g.IPropertyContext) []Option {
	given := map[string]bool{}
	return each(properties, func(c g.IPropertyContext) Option {
		option := Option{Name: b.name(c.Name())}
		if given[option.Name] {
			b.fail(c, "Multiple definitions for property '%s'", option.Name)
		}
		given[option.Name] = true
		switch {
		case c.TextMap() != nil:
			option.Map = b.textMap(c.TextMap())
		case c.Constant() != nil:
			option.Value = b.constant(c.Constant().GetStart()).Text
		default:
			option.Value = b.name(c.Keyword())
		}
		return option
	})
}

func (b *builder) textMap(c g.ITextMapContext) map[string]string {
	entries := map[string]string{}
	for pair := range slices.Chunk(c.AllConstant(), 2) {
		key := b.constant(pair[0].GetStart()).Text
		if _, given := entries[key]; given {
			b.fail(pair[0], "Multiple definition for property %.*s", longestEcho, key)
		}
		entries[key] = b.constant(pair[1].GetStart()).Text
	}
	return entries
}

var subjects = map[int]Subject{
	g.CqlLexerCLUSTER: DescribeCluster, g.CqlLexerSCHEMA: DescribeSchema,
	g.CqlLexerKEYSPACES: DescribeKeyspaces, g.CqlLexerKEYSPACE: DescribeKeyspace,
	g.CqlLexerTABLES: DescribeTables, g.CqlLexerTABLE: DescribeTable,
	g.CqlLexerCOLUMNFAMILIES: DescribeTables, g.CqlLexerCOLUMNFAMILY: DescribeTable,
	g.CqlLexerINDEX: DescribeIndex, g.CqlLexerVIEW: DescribeView,
	g.CqlLexerTYPES: DescribeTypes, g.CqlLexerTYPE: DescribeType,
	g.CqlLexerFUNCTIONS: DescribeFunctions, g.CqlLexerFUNCTION: DescribeFunction,
	g.CqlLexerAGGREGATES: DescribeAggregates, g.CqlLexerAGGREGATE: DescribeAggregate,
	g.CqlLexerEXPIRIES: DescribeExpiries, g.CqlLexerEXPIRY: DescribeExpiry,
}

func (b *builder) describe(c *g.DescribeContext) Statement {
	s := &Describe{Subject: subjects[kindOf(c.GetSubject())], Name: b.qualifiedName(c.QualifiedName()), WithInternals: c.INTERNALS() != nil}
	if keyspace := c.Name(); keyspace != nil {
		s.Name.Name = b.name(keyspace)
	}
	switch {
	case c.FULL() != nil:
		s.Subject = DescribeFullSchema
	case c.ONLY() != nil:
		s.Subject = DescribeOnlyKeyspace
	}
	return s
}
