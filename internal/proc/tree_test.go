package proc

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
)

func ids(list []process) (ids []int) {
	for _, p := range list {
		ids = append(ids, p.id)
	}
	return ids
}

func treeOf(t *testing.T, leader int) *tree {
	child := newTree(t.Context())
	child.group = &Group{leader: &os.Process{Pid: leader}, own: true}
	return child
}

func TestSearchFindsEveryKindOfDescendant(t *testing.T) {
	child := treeOf(t, 10)
	s := search{trees: []*tree{child}}
	assert.Equal(t, []int{10, 3, 11, 12}, ids(s.among([]process{
		{id: 3, parent: 10, group: 3, session: 3, started: 7}, // only its parent tells
		{id: 10, parent: 2, group: 10, session: 10},
		{id: 11, parent: 1, group: 11, session: 10},
		{id: 12, parent: 1, group: 12, session: 12, marks: []string{child.mark}},
		{id: 13, parent: 2, group: 13, session: 13, marks: []string{newTree(t.Context()).mark}},
		{id: 14, parent: 15},
		{id: 15, parent: 14},
	})))
	assert.Equal(t, []int{3}, ids(s.among([]process{{id: 3, parent: 1, started: 7}})), "it has lost its parent since")
	assert.Empty(t, s.among([]process{{id: 3, parent: 1, started: 8}}), "a stranger has its id now")
}

func TestSearchSparesAStrangerWithTheChildsID(t *testing.T) {
	child := treeOf(t, 10)
	close(child.exited)
	members := func(list ...process) []int { return ids((&search{trees: []*tree{child}}).among(list)) }
	inGroup := process{id: 11, parent: 1, group: 10, session: 10}
	assert.Equal(t, []int{11}, members(inGroup))
	assert.Empty(t, members(inGroup, process{id: 10, parent: 1, group: 10, session: 10}))
	child.groupEmptied.Store(true)
	assert.Empty(t, members(inGroup))
}
