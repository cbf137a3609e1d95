package kafka_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func planOnly(t *testing.T, source, sink settings) (string, error) {
	plan, err := (&world{t: t, addr: "localhost:9092"}).copyJob(source, sink).plan()
	if err != nil {
		return "", err
	}
	return plan.String(), nil
}

func TestPlanErrors(t *testing.T) {
	for _, c := range []struct {
		source, sink settings
		want         string
	}{
		{source: settings{"brokers": " , "}, want: "no broker is given"},
		{source: settings{"brokers": "a:1,b:port"}, want: "broker 2: the port must be a number"},
		{source: settings{"brokers": "a:70000"}, want: "the port must be a number"},
		{source: settings{"brokers": ":9092"}, want: "want HOST:PORT"},
		{source: settings{"brokers": "SASL_SSL://me:secret@a:9092"}, want: "SASL_SSL:// goes with tls and sasl in the settings"},
		{sink: settings{"brokers": "me:secret@a:9092"}, want: "want HOST:PORT"},
		{sink: settings{"brokers": "me:secret@a"}, want: "the port must be a number"},
		{source: settings{"topics": ","}, want: "no topic is given"},
		{source: settings{"topics": "pay.*"}, want: `"pay.*" is not a topic name`},
		{source: settings{"topic_pattern": "pay.*"}, want: "give topics or topic_pattern, not both"},
		{source: settings{"topics": nil, "topic_pattern": "*-events"}, want: "must be a regular expression"},
		{source: settings{"topics": nil, "topic_pattern": "a)|(b"}, want: "must be a regular expression"},
		{source: settings{"start": "lastest"}, want: `did you mean "latest"?`},
		{source: settings{"start": "6h"}, want: `an age such as "6h ago"`},
		{source: settings{"start": "03/04/2020"}, want: "set date_order"},
		{source: settings{"start": "2999-01-01"}, want: "start is in the future"},
		{sink: settings{"oversized": "route"}, want: `the rows of output "oversized" go nowhere`},
		{sink: settings{"topic": ".."}, want: `".." is not a topic name`},
		{source: settings{"time_zone": "Paris"}, want: `unknown time zone "Paris"`},
		{source: settings{"group": " "}, want: "group"},
		{source: settings{"metadata": settings{"o": "ofset"}}, want: `column "o": a message has no part "ofset"; did you mean "offset"?`},
		{source: settings{"metadata": settings{"h": "header."}}, want: `no part "header."`},
		{source: settings{"metadata": settings{"card": "user"}}, want: "key, key_bytes, header.NAME"},
		{source: settings{"metadata": settings{"id": "key"}}, want: `there is already a column "id"`},
		{sink: settings{"key": "ID"}, want: `did you mean "id"?`},
		{sink: settings{"columns": []string{"id", "prediction"}}, want: `no column "prediction"`},
		{sink: settings{"columns": []string{"id", "id"}}, want: "twice"},
		{sink: settings{"headers": settings{"h": "nothing"}}, want: `no column "nothing"`},
	} {
		_, err := planOnly(t, c.source, c.sink)
		require.ErrorContains(t, err, c.want)
		require.NotContains(t, err.Error(), "secret")
	}
}

func TestBrokerSpellings(t *testing.T) {
	plan, err := planOnly(t, settings{"brokers": []string{"a, b:1", "PLAINTEXT://c:2", "[::1]:3"}}, nil)
	require.NoError(t, err)
	require.Contains(t, plan, "in at a:9092,b:1,c:2,[::1]:3, as group g")
}
