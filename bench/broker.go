//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	partitions = 4
	// patience is how long a job may go without writing a message.
	patience = time.Minute
)

// broker is "windrow broker" or Apache Kafka on loopback, and a client of it.
type broker struct {
	addr    string
	process *exec.Cmd
	client  *kgo.Client
	topics  int
	stop    syscall.Signal // if not SIGKILL
}

func (b *bench) startBroker(ctx context.Context) (*broker, error) {
	k := &broker{process: command(ctx, b.built("windrow"), "broker", "--listen", "127.0.0.1:0")}
	k.process.Env = append(k.process.Env, "GOGC=25") // it holds gigabytes of messages
	out, err := k.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := k.process.Start(); err != nil {
		return nil, err
	}
	if _, err = fmt.Fscanf(out, "listening on %s\n", &k.addr); err == nil {
		err = k.connect()
	}
	if err != nil {
		k.close()
		return nil, fmt.Errorf("starting the broker: %w", err)
	}
	return k, nil
}

func (k *broker) connect() (err error) {
	k.client, err = kgo.NewClient(kgo.SeedBrokers(k.addr), kgo.ProducerLinger(0), kgo.MetadataMinAge(100*time.Millisecond),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(64<<10), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	return err
}

func (k *broker) close() {
	if k.client != nil {
		k.client.Close()
	}
	_ = k.process.Process.Signal(cmp.Or(k.stop, syscall.SIGKILL))
	_ = k.process.Wait()
}

func (k *broker) newTopic(ctx context.Context) (string, error) {
	k.topics++
	name := fmt.Sprint("topic-", k.topics)
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: name, NumPartitions: partitions, ReplicationFactor: 1}}
	response, err := request.RequestWith(ctx, k.client)
	if err != nil {
		return "", err
	}
	if err := kerr.ErrorForCode(response.Topics[0].ErrorCode); err != nil {
		return "", err
	}
	for { // Apache Kafka answers before the partitions have leaders
		if _, err := k.await(ctx, name, 0); !kerr.IsRetriable(err) {
			return name, err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (k *broker) deleteTopic(ctx context.Context, name string) error {
	request := kmsg.NewPtrDeleteTopicsRequest()
	request.TopicNames, request.Topics = []string{name}, []kmsg.DeleteTopicsRequestTopic{{Topic: &name}}
	response, err := request.RequestWith(ctx, k.client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.Topics[0].ErrorCode)
}

// input is a topic for a job to read, and the number of messages that it has in the end.
type input struct {
	topic    string
	messages int
}

func (k *broker) newBacklog(ctx context.Context, data *dataset, messages int) (input, error) {
	topic, err := k.newTopic(ctx)
	if err != nil {
		return input{}, err
	}
	return input{topic, messages}, k.produce(ctx, topic, data, 0, messages, func(int) {})
}

// produce sends the messages with ids in [from, to), and calls pace before each.
func (k *broker) produce(ctx context.Context, topic string, data *dataset, from, to int, pace func(id int)) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	acknowledged := func(_ *kgo.Record, err error) {
		if err != nil {
			fail(err)
		}
	}
	for id := from; id < to && ctx.Err() == nil; id++ {
		pace(id)
		k.client.Produce(ctx, &kgo.Record{Topic: topic, Value: data.message(id)}, acknowledged)
	}
	err := k.client.Flush(ctx)
	return cmp.Or(context.Cause(ctx), err)
}

// await returns once a topic has this many messages, and says how many it has. It reads none, to leave the job the CPU.
func (k *broker) await(ctx context.Context, topic string, messages int) (int, error) {
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: topic}}
	for p := range int32(partitions) {
		end := kmsg.ListOffsetsRequestTopicPartition{Partition: p, Timestamp: -1, CurrentLeaderEpoch: -1}
		request.Topics[0].Partitions = append(request.Topics[0].Partitions, end)
	}
	last := 0
	for grew := time.Now(); time.Since(grew) < patience; time.Sleep(20 * time.Millisecond) {
		response, err := request.RequestWith(ctx, k.client)
		if err != nil {
			return 0, cmp.Or(context.Cause(ctx), err)
		}
		written := 0
		for _, p := range response.Topics[0].Partitions {
			written += int(p.Offset)
		}
		if written >= messages {
			return written, nil
		}
		if written > last {
			last, grew = written, time.Now()
		}
	}
	return 0, fmt.Errorf("the output stopped at %d of %d messages", last, messages)
}

// committed returns the sum of a group's offsets.
func (k *broker) committed(ctx context.Context, group string) (sum int, err error) {
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group = group
	response, err := request.RequestWith(ctx, k.client)
	if err != nil {
		return 0, err
	}
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			sum += int(p.Offset)
		}
	}
	return sum, nil
}

// read hands a topic's messages to each until the audit has them all.
func (k *broker) read(ctx context.Context, topic string, check *audit, each func(id int, r *kgo.Record)) error {
	consumer, err := kgo.NewClient(kgo.SeedBrokers(k.addr), kgo.ConsumeTopics(topic))
	if err != nil {
		return err
	}
	defer consumer.Close()
	for check.left > 0 {
		waiting, cancel := context.WithTimeout(ctx, patience)
		fetches := consumer.PollFetches(waiting)
		cancel()
		if err := fetches.Err(); err != nil {
			return errors.Join(cmp.Or(context.Cause(ctx), err), check.complete())
		}
		for r := range fetches.RecordsAll() {
			id, err := check.message(r.Key, r.Value)
			if err != nil {
				return err
			}
			each(id, r)
		}
	}
	return nil
}
