package retention_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/ebbdb/ebb/retention"
)

func (p *process) vault() *retention.Vault {
	return retention.NewVault(must(retention.OpenKeyTable(p.w.Context(), p.DB, p.w.keyKeyspace, seconds(3600))))
}

func TestBackupCannotBeReadAfterForget(t *testing.T) {
	onEach(t, func(w *world) {
		vault, ctx, ann, bob := w.process().vault(), w.Context(), w.name("ann"), w.name("bob")
		w.ok(w.cql("CREATE TABLE %s (user text PRIMARY KEY, email blob)", "users").Exec())
		for _, user := range []string{ann, bob} {
			sealed := must(vault.Seal(ctx, user, "email", []byte(user+"@example.com")))
			w.ok(w.cql("INSERT INTO %s (user, email) VALUES (?, ?)", "users", user, sealed).Exec())
		}
		backup := map[string][]byte{}
		for _, row := range w.dump("users") {
			backup[row["user"].(string)] = row["email"].([]byte)
		}
		w.equal("in the clear", bytes.Contains(backup[ann], []byte("example")), false)
		w.equal("before", string(must(vault.Open(ctx, ann, "email", backup[ann]))), ann+"@example.com")

		w.ok(w.process().vault().Forget(ctx, ann))
		w.is(failure(vault.Open(ctx, ann, "email", backup[ann])), retention.ErrForgotten)
		w.equal("another user", string(must(vault.Open(ctx, bob, "email", backup[bob]))), bob+"@example.com")

		again := must(vault.Seal(ctx, ann, "email", []byte("new")))
		w.equal("after coming back", string(must(vault.Open(ctx, ann, "email", again))), "new")
		w.is(failure(vault.Open(ctx, ann, "email", backup[ann])), retention.ErrForgotten)

		if w.ebb != nil {
			schema := must(w.session.Query("DESCRIBE TABLE app_keys.user_keys").Iter().SliceMap())[0]["create_statement"].(string)
			w.equal("erase_within is set", strings.Contains(schema, "erase_within"), true)
		}
	})
}

func TestSealedValues(t *testing.T) {
	onEach(t, func(w *world) {
		p, ctx, user := w.process(), w.Context(), w.name("cy")
		vault := p.vault()
		var rival []byte // two race to make the user's key
		p.on("SET secret", before(func() { rival = must(vault.Seal(ctx, user, "f", nil)) }))
		sealed := must(vault.Seal(ctx, user, "f", []byte("x")))
		w.equal("values", [][]byte{must(vault.Open(ctx, user, "f", rival)), must(vault.Open(ctx, user, "f", sealed))}, "[[] [120]]")

		w.is(failure(vault.Open(ctx, user, "g", sealed)), retention.ErrDamaged)
		for i := range sealed {
			w.is(failure(vault.Open(ctx, user, "f", sealed[:i])), retention.ErrDamaged)
			altered := bytes.Clone(sealed)
			altered[i] ^= 1
			if failure(vault.Open(ctx, user, "f", altered)) == nil {
				w.Errorf("opened with byte %d altered", i)
			}
		}
		p.on("DELETE", loseRequest)
		w.is(vault.Forget(ctx, user), retention.ErrUnknownOutcome)
	})
}
