// Package assign shares out partitions in the two ways that a job's state needs. Both are cooperative: a partition that
// is to move goes to nobody until its owner has given it up and joined again.
package assign

import (
	"cmp"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// balancer takes the layout of its messages from Kafka's cooperative-sticky protocol. Its own name keeps it out of a
// group whose members would share partitions in another way.
type balancer struct {
	kgo.GroupBalancer
	name    string
	balance func(plan *kgo.BalancePlan, members []member, counts map[string]int32)
	leftOut error
}

type member struct {
	*kmsg.JoinGroupResponseMember
	meta *kmsg.ConsumerMemberMetadata
}

// ByIndex gives partition i of every topic to one member, and moves as few as it can. The join of a member that
// has no topic in common with the group fails with leftOut, as the indexes that it took would go unread in the others'.
func ByIndex(leftOut error) kgo.GroupBalancer {
	return &balancer{GroupBalancer: kgo.CooperativeStickyBalancer(), name: "windrow-by-index", balance: byIndex, leftOut: leftOut}
}

// Whole gives all of a topic to one member, the one that has it if any does. Every other member's join fails with leftOut.
func Whole(leftOut error) kgo.GroupBalancer {
	return &balancer{GroupBalancer: kgo.CooperativeStickyBalancer(), name: "windrow-whole", balance: whole, leftOut: leftOut}
}

func (b *balancer) ProtocolName() string { return b.name }

func (b *balancer) MemberBalancer(members []kmsg.JoinGroupResponseMember) (kgo.GroupMemberBalancer, map[string]struct{}, error) {
	group, err := kgo.NewConsumerBalancer(b, members)
	if err != nil {
		return nil, nil, err
	}
	return group, group.MemberTopics(), nil
}

func (b *balancer) Balance(group *kgo.ConsumerBalancer, counts map[string]int32) kgo.IntoSyncAssignment {
	var members []member
	group.EachMember(func(m *kmsg.JoinGroupResponseMember, meta *kmsg.ConsumerMemberMetadata) {
		members = append(members, member{m, meta})
	})
	// Where two claim one partition, the one with the later generation has it.
	slices.SortFunc(members, func(x, y member) int {
		return cmp.Or(cmp.Compare(y.meta.Generation, x.meta.Generation), cmp.Compare(x.MemberID, y.MemberID))
	})
	plan := group.NewPlan()
	b.balance(plan, members, counts)
	return plan
}

// ParseSyncAssignment takes a topic without partitions for the sign that the member was left out.
func (b *balancer) ParseSyncAssignment(assignment []byte) (map[string][]int32, error) {
	topics, err := b.GroupBalancer.ParseSyncAssignment(assignment)
	for _, partitions := range topics {
		if len(partitions) == 0 {
			return nil, b.leftOut
		}
	}
	return topics, err
}

func byIndex(plan *kgo.BalancePlan, members []member, counts map[string]int32) {
	members = leaveOutStrangers(plan, members)
	var total int32
	for _, m := range members {
		for _, topic := range m.meta.Topics {
			total = max(total, counts[topic])
		}
	}
	held, taken := map[string][]int32{}, map[int32]bool{}
	for _, m := range members {
		for _, owned := range m.meta.OwnedPartitions {
			for _, index := range owned.Partitions {
				if index >= 0 && index < total && !taken[index] {
					held[m.MemberID], taken[index] = append(held[m.MemberID], index), true
				}
			}
		}
	}
	slices.SortStableFunc(members, func(x, y member) int { return len(held[y.MemberID]) - len(held[x.MemberID]) })
	var free int32
	for rank, m := range members {
		share := int(total) / len(members)
		if rank < int(total)%len(members) {
			share++
		}
		// Keeping the lowest leaves partition 0, and with it the lead, where it is.
		indexes := slices.Sorted(slices.Values(held[m.MemberID]))
		for indexes = indexes[:min(share, len(indexes))]; len(indexes) < share && free < total; free++ {
			if !taken[free] {
				indexes = append(indexes, free)
			}
		}
		for _, topic := range m.meta.Topics {
			for _, index := range indexes {
				if index < counts[topic] {
					plan.AddPartition(m.JoinGroupResponseMember, topic, index)
				}
			}
		}
	}
}

// leaveOutStrangers returns the rest. A member that is at work says what the group reads.
func leaveOutStrangers(plan *kgo.BalancePlan, members []member) (rest []member) {
	senior := max(slices.IndexFunc(members, func(m member) bool { return len(m.meta.OwnedPartitions) > 0 }), 0)
	for _, m := range members {
		mine, theirs := m.meta.Topics, members[senior].meta.Topics
		if len(mine) == 0 || len(theirs) == 0 || slices.ContainsFunc(mine, func(topic string) bool { return slices.Contains(theirs, topic) }) {
			rest = append(rest, m)
		} else {
			plan.AddPartitions(m.JoinGroupResponseMember, mine[0], nil)
		}
	}
	return rest
}

func whole(plan *kgo.BalancePlan, members []member, counts map[string]int32) {
	// One order for all topics, so that two members that start together do not leave each other out.
	slices.SortStableFunc(members, func(x, y member) int { return len(y.meta.OwnedPartitions) - len(x.meta.OwnedPartitions) })
	for _, topic := range slices.Sorted(maps.Keys(counts)) {
		var partitions []int32
		for index := range counts[topic] {
			partitions = append(partitions, index)
		}
		for _, m := range members {
			if counts[topic] > 0 && slices.Contains(m.meta.Topics, topic) {
				plan.AddPartitions(m.JoinGroupResponseMember, topic, partitions)
				partitions = nil
			}
		}
	}
}
