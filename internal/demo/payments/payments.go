// Package payments makes up card payments, a few of them fraudulent, for the demo and the examples.
package payments

import (
	"math"
	"math/rand/v2"
)

// Payment is one card payment, as it appears in a message.
type Payment struct {
	ID          int64   `json:"id"`
	Amount      float64 `json:"amount"`
	Merchant    string  `json:"merchant"`
	Channel     string  `json:"channel"`
	Hour        int     `json:"hour"`
	KmFromHome  float64 `json:"km_from_home"`
	IdleMinutes float64 `json:"idle_minutes"`
	// AccountDays is unknown for some cards, so that the model meets missing values.
	AccountDays *int `json:"account_days"`
	// Fraud is the truth, which a message does not carry.
	Fraud bool `json:"-"`
}

const (
	fraudShare   = 0.02
	unknownShare = 0.05
)

// habits are the distributions that one kind of cardholder draws from.
type habits struct {
	amountScale, medianKm, medianIdleMinutes, medianAccountDays float64
	peakHour, hourSpread                                        float64
	// merchants and channels are weights, in the order of the lists below.
	merchants, channels []float64
}

var (
	merchants = []struct {
		name         string
		medianAmount float64
	}{{"grocery", 32}, {"restaurant", 24}, {"fuel", 45}, {"clothing", 60}, {"travel", 210}, {"electronics", 140}, {"gift_cards", 50}}
	channels = []string{"chip", "tap", "online"}

	honest = habits{
		amountScale: 1, medianKm: 6, medianIdleMinutes: 400, medianAccountDays: 900, peakHour: 15, hourSpread: 4,
		merchants: []float64{34, 26, 15, 12, 5, 6, 2}, channels: []float64{30, 45, 25},
	}
	thief = habits{
		amountScale: 2.5, medianKm: 90, medianIdleMinutes: 25, medianAccountDays: 300, peakHour: 2, hourSpread: 6,
		merchants: []float64{6, 5, 9, 12, 15, 30, 23}, channels: []float64{5, 20, 75},
	}
	// tester tries out new accounts with small purchases nearby, which a model of thieves takes for honest.
	tester = habits{
		amountScale: 0.2, medianKm: 4, medianIdleMinutes: 150, medianAccountDays: 100, peakHour: 11, hourSpread: 3,
		merchants: []float64{40, 35, 20, 2, 1, 1, 1}, channels: []float64{5, 85, 10},
	}
)

// Generator gives the same payments for the same seed, with ids that count up from 0.
type Generator struct {
	random *rand.Rand
	nextID int64
	fraud  habits
}

// NewGenerator returns a generator at its first payment.
func NewGenerator(seed uint64) *Generator {
	return &Generator{random: rand.New(rand.NewPCG(seed, 0)), fraud: thief}
}

// Shift changes the pattern of fraud, from large purchases far from home to small ones nearby.
func (g *Generator) Shift() { g.fraud = tester }

// Next returns the next payment.
func (g *Generator) Next() Payment {
	fraud, h := g.random.Float64() < fraudShare, honest
	if fraud {
		h = g.fraud
	}
	merchant := merchants[g.pick(h.merchants)]
	p := Payment{
		ID:          g.nextID,
		Amount:      math.Round(100*g.logNormal(merchant.medianAmount*h.amountScale, 0.7)) / 100,
		Merchant:    merchant.name,
		Channel:     channels[g.pick(h.channels)],
		Hour:        (int(math.Round(h.peakHour+h.hourSpread*g.random.NormFloat64()))%24 + 24) % 24,
		KmFromHome:  math.Round(10*g.logNormal(h.medianKm, 1.4)) / 10,
		IdleMinutes: math.Round(10*g.logNormal(h.medianIdleMinutes, 1.5)) / 10,
		Fraud:       fraud,
	}
	if g.random.Float64() >= unknownShare {
		p.AccountDays = new(int(g.logNormal(h.medianAccountDays, 0.9)))
	}
	g.nextID++
	return p
}

func (g *Generator) logNormal(median, sigma float64) float64 {
	return median * math.Exp(sigma*g.random.NormFloat64())
}

// pick draws an index from weights that sum to 100.
func (g *Generator) pick(weights []float64) int {
	left := 100 * g.random.Float64()
	for i, weight := range weights {
		if left -= weight; left < 0 {
			return i
		}
	}
	return len(weights) - 1
}
