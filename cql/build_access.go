package cql

import (
	"fmt"
	"strings"

	"github.com/antlr4-go/antlr/v4"

	g "github.com/mayfly-db/mayfly/grammar"
)

func (b *builder) accessStatement(c antlr.Tree) Statement {
	switch c := c.(type) {
	case *g.CreateRoleContext:
		return &CreateRole{IfNotExists: c.IfNotExists() != nil, Role: b.name(c.Role()), Options: b.roleOptions(c.RoleOptions())}
	case *g.AlterRoleContext:
		return &AlterRole{IfExists: c.IfExists() != nil, Role: b.name(c.Role()), Options: b.roleOptions(c.RoleOptions())}
	case *g.CreateUserContext:
		s := &CreateRole{IfNotExists: c.IfNotExists() != nil, Role: b.user(c.User()), Options: userOptions(c.UserOptions())}
		s.Options.Login = new(true)
		return s
	case *g.AlterUserContext:
		return &AlterRole{IfExists: c.IfExists() != nil, Role: b.user(c.User()), Options: userOptions(c.UserOptions())}
	case *g.DropRoleContext:
		if user := c.User(); user != nil {
			return &DropRole{IfExists: c.IfExists() != nil, Role: b.user(user)}
		}
		return &DropRole{IfExists: c.IfExists() != nil, Role: b.name(c.Role())}
	case *g.GrantRoleContext:
		return &GrantRole{Revoke: c.REVOKE() != nil, Role: b.name(c.Role(0)), Grantee: b.name(c.Role(1))}
	case *g.GrantPermissionsContext:
		return &GrantPermissions{
			Revoke: c.REVOKE() != nil, Permissions: permissions(c.Permissions()),
			Resource: *b.resource(c.Resource()), Grantee: b.name(c.Role()),
		}
	case *g.ListRolesContext:
		return &ListRoles{Of: b.name(c.Role()), NoRecursive: c.NORECURSIVE() != nil}
	case *g.ListUsersContext:
		return &ListUsers{}
	case *g.ListPermissionsContext:
		return &ListPermissions{
			Permissions: permissions(c.Permissions()), Resource: b.resource(c.Resource()),
			Of: b.name(c.Role()), NoRecursive: c.NORECURSIVE() != nil,
		}
	}
	panic(fmt.Sprintf("cql: no syntax tree for %T", c))
}

// user returns a user's name, which unlike a role's keeps its case.
func (b *builder) user(c g.IUserContext) string {
	if c.WORD() != nil {
		return c.WORD().GetText()
	}
	return b.name(c)
}

func userOptions(c g.IUserOptionsContext) (options RoleOptions) {
	if c.STRING() != nil {
		options.setPassword(c.STRING(), c.HASHED() != nil)
	}
	if c.SUPERUSER() != nil || c.NOSUPERUSER() != nil {
		options.Superuser = new(c.SUPERUSER() != nil)
	}
	return options
}

func (o *RoleOptions) setPassword(text antlr.TerminalNode, hashed bool) {
	if hashed {
		o.HashedPassword = new(unquote(text.GetText()))
	} else {
		o.Password = new(unquote(text.GetText()))
	}
}

func (b *builder) roleOptions(c g.IRoleOptionsContext) (options RoleOptions) {
	if c == nil {
		return options
	}
	given := map[int]bool{}
	for _, option := range c.AllRoleOption() {
		kind := kindOf(option.GetOption())
		if given[kind] {
			b.fail(option, "Multiple definition for property '%s'", spellings()[kind])
		}
		given[kind] = true
		switch kind {
		case g.CqlLexerPASSWORD:
			options.setPassword(option.STRING(), option.HASHED() != nil)
		case g.CqlLexerSUPERUSER:
			options.Superuser = new(strings.EqualFold(option.BOOLEAN().GetText(), "true"))
		case g.CqlLexerLOGIN:
			options.Login = new(strings.EqualFold(option.BOOLEAN().GetText(), "true"))
		case g.CqlLexerOPTIONS:
			options.Options = b.textMap(option.TextMap())
		case g.CqlLexerDATACENTERS:
			options.Datacenters = textSet(option.TextSet())
		case g.CqlLexerCIDRS:
			options.CIDRs = textSet(option.TextSet())
		}
	}
	return options
}

func textSet(c g.ITextSetContext) []string {
	if c == nil {
		return []string{}
	}
	return each(c.AllSTRING(), func(text antlr.TerminalNode) string { return unquote(text.GetText()) })
}

func permissions(c g.IPermissionsContext) []string {
	return each(c.AllPermission(), func(c g.IPermissionContext) string { return spellings()[kindOf(c.GetStart())] })
}

func (b *builder) resource(c g.IResourceContext) *Resource {
	if c == nil {
		return nil
	}
	switch kindOf(c.GetKind()) {
	case g.CqlLexerKEYSPACES:
		return &Resource{Kind: AllKeyspaces}
	case g.CqlLexerKEYSPACE:
		return &Resource{Kind: KeyspaceResource, Keyspace: b.name(c.Name())}
	case g.CqlLexerTABLES:
		return &Resource{Kind: AllTables, Keyspace: b.name(c.Name())}
	case g.CqlLexerROLES:
		return &Resource{Kind: AllRoles}
	case g.CqlLexerROLE:
		return &Resource{Kind: RoleResource, Name: b.name(c.Role())}
	case g.CqlLexerFUNCTION, g.CqlLexerFUNCTIONS:
		refuseFeature(g.CqlLexerFUNCTIONS)
	case g.CqlLexerMBEAN, g.CqlLexerMBEANS:
		refuseFeature(g.CqlLexerMBEANS)
	}
	table := b.qualifiedName(c.QualifiedName())
	return &Resource{TableResource, table.Keyspace, table.Name}
}
