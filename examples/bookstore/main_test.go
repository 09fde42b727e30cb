package main

import (
	"database/sql"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/agclitest"
	"github.com/agcli-go/agcli/skill"
)

// newStore returns a client of a bookstore whose database does not exist yet.
func newStore(t *testing.T) *agclitest.Client {
	t.Setenv("BOOKSTORE_DB", filepath.Join(t.TempDir(), "books.db"))
	return agclitest.New(t, newApp())
}

func TestAudit(t *testing.T) {
	agclitest.Audit(t, newApp())
}

func TestCatalog(t *testing.T) {
	agclitest.Golden(t, newApp(), "testdata/catalog.json")
}

func TestSkill(t *testing.T) {
	require.NoError(t, skill.Check(t.Context(), newApp(), "skills", nil))
}

func TestFindingABookIsCheap(t *testing.T) {
	store := newStore(t)
	store.Run("help").OK()
	store.Run("books", "search", "--query", "dune", "--select", "id,title").OK()
	assert.Less(t, store.Bytes(), 5000)
}

func TestJourney(t *testing.T) {
	store := newStore(t)
	page := store.Run("books", "search", "--query", "dune", "--limit", "2").OK()
	book := page.Follow("next-page").Follow("books inspect").OK()
	assert.Equal(t, "Children of Dune", book.Get("result.title"))

	hold := book.Follow("holds create").OK()
	book.Follow("holds create").Fails(agcli.ExitConflict, "BOOK_RESERVED")
	assert.False(t, hold.Offers("holds delete"))
	reserved := hold.Follow("books inspect").OK()
	assert.False(t, reserved.Offers("holds create"))
	assert.Equal(t, hold.Get("result"), reserved.Follow("holds get").Get("result"))

	cancelled := hold.Follow("holds cancel").OK()
	assert.Equal(t, "cancelled", cancelled.Get("result.status"))
	assert.False(t, cancelled.Offers("holds cancel"))
	assert.Equal(t, cancelled.Get("result"), hold.Follow("holds cancel").OK().Get("result"))

	deleted := cancelled.Follow("holds delete").Fails(agcli.ExitConfirm, "").Follow("confirm").OK()
	assert.Equal(t, "deleted", deleted.Get("result.status"))

	// The book is free again, and the old hold's actions don't reach the new one.
	deleted.Follow("books inspect").Follow("holds create").OK()
	hold.Follow("holds cancel").Fails(agcli.ExitNotFound, "")
}

func TestCrawl(t *testing.T) {
	store := newStore(t)
	store.Run("holds", "create", "--book", "book-2").OK()
	calls := store.Run("books", "search", "--query", "dune", "--limit", "2").Crawl()
	assert.Len(t, calls, 9) // 3 pages; 5 books; 1 hold
}

func TestSearch(t *testing.T) {
	store := newStore(t)
	for query, want := range map[string]string{
		"DUNE":             `["book-1","book-2","book-3","book-4","book-5"]`,
		" herbert  god ":   `["book-4"]`,
		"BRONTË":           `["book-9"]`,
		"maid's":           `["book-10"]`,
		"%":                `["book-11"]`,
		"d_ne":             `[]`,
		"d%e":              `[]`,
		`\`:                `[]`,
		"' OR 'a' = 'a":    `[]`,
		"dune\x00and more": `[]`,
	} {
		assert.Equal(t, want, store.Run("books", "search", "--query", query).OK().Get("result.items.#.ref"), query)
	}
}

func TestPagingSurvivesChanges(t *testing.T) {
	first := newStore(t).Run("books", "search", "--query", "dune", "--limit", "2").OK()
	assert.Equal(t, "5", first.Get("result.total"))
	db, err := sql.Open("sqlite", os.Getenv("BOOKSTORE_DB"))
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Exec(`DELETE FROM books WHERE id IN (1, 3)`)
	require.NoError(t, err)

	last := first.Follow("next-page").OK()
	assert.Equal(t, `["book-4","book-5"]`, last.Get("result.items.#.ref"))
	assert.False(t, last.Offers("next-page"))
}

func TestRefusals(t *testing.T) {
	store := newStore(t)
	wrongKind := store.Run("books", "inspect", "--book", "hold-1").Fails(agcli.ExitUsage, "INVALID_FLAG")
	assert.Contains(t, wrongKind.Get("error.message"), "such as book-1")
	assert.NoFileExists(t, os.Getenv("BOOKSTORE_DB"))

	assert.True(t, store.Run("holds", "create", "--book", "book-99").Fails(agcli.ExitNotFound, "").Offers("books search"))
	store.Run("holds", "delete", "--hold", "hold-1", "--confirm").Fails(agcli.ExitNotFound, "")

	assert.Equal(t, "Ann", store.Run("holds", "create", "--book", "BOOK-1", "--customer", "Ann").OK().Get("result.customer"))
	store.Run("holds", "delete", "--hold", "hold-1", "--confirm").Fails(agcli.ExitConflict, "HOLD_ACTIVE").Follow("holds cancel").OK()
}

func TestDatabasePath(t *testing.T) {
	store, dir := newStore(t), t.TempDir()
	odd := filepath.Join(dir, "new folder", "50%41 #1.db")
	if runtime.GOOS != "windows" {
		odd += "?mode=memory"
	}
	t.Setenv("BOOKSTORE_DB", odd)
	store.Run("holds", "create", "--book", "book-1").OK()
	assert.FileExists(t, odd)

	require.NoError(t, os.WriteFile(odd, []byte("a shopping list, and no database"), 0o600))
	assert.Contains(t, store.Run("books", "inspect", "--book", "book-1").Fails(agcli.ExitFailure, "").Get("fix"), "BOOKSTORE_DB")

	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, dir)
	}
	t.Setenv("BOOKSTORE_DB", "")
	store.Run("holds", "create", "--book", "book-1").OK()
	config, err := os.UserConfigDir()
	require.NoError(t, err)
	assert.FileExists(t, filepath.Join(config, "bookstore", "bookstore.db"))
}
