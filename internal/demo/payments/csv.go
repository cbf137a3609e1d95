package payments

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
)

const csvHeader = "id,amount,merchant,channel,hour,km_from_home,idle_minutes,account_days,fraud\n"

// WriteCSV writes a header and the next payments, each with its label. Their ids count up from firstID.
func (g *Generator) WriteCSV(w io.Writer, rows int, firstID int64) error {
	out := bufio.NewWriter(w)
	_, err := out.WriteString(csvHeader)
	for i := 0; i < rows && err == nil; i++ {
		p, days, label := g.Next(), "", 0
		if p.AccountDays != nil {
			days = strconv.Itoa(*p.AccountDays)
		}
		if p.Fraud {
			label = 1
		}
		_, err = fmt.Fprintf(out, "%d,%.2f,%s,%s,%d,%.1f,%.1f,%s,%d\n",
			firstID+int64(i), p.Amount, p.Merchant, p.Channel, p.Hour, p.KmFromHome, p.IdleMinutes, days, label)
	}
	return out.Flush() // which repeats a write's error
}
