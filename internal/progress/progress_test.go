package progress_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli/internal/progress"
)

func TestAReportThatIsHeldBackIsSentLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var throttle progress.Throttle
		sent := make(chan float64, 10)
		send := func(r progress.Report) error {
			sent <- r.Percent
			return nil
		}
		add := func(percents ...float64) {
			for _, percent := range percents {
				assert.NoError(t, throttle.Add(progress.Report{Name: "a", Percent: percent}, send))
			}
		}
		start := time.Now()
		add(1, 2, 10, 11, 12)
		assert.Equal(t, []float64{1, 10, 12}, []float64{<-sent, <-sent, <-sent})
		assert.Equal(t, 3*time.Second, time.Since(start))

		add(13)
		throttle.End("a", send)
		add(0)
		throttle.Flush(send)
		assert.Equal(t, []float64{13, 0}, []float64{<-sent, <-sent})
		assert.Empty(t, sent)
	})
}
