package memory

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"
)

func TestMemoryIsGivenBackAtRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 128 << 20
		go Tend(t.Context())
		before := Held()
		large := make([]byte, size)
		if grown := Held() - before; grown < size/2 {
			t.Fatalf("the heap grew by only %d bytes", grown)
		}
		time.Sleep(10 * lookEvery) // on the bubble's clock, and past the first tries
		runtime.KeepAlive(large)
		time.Sleep(20 * lookEvery)
		synctest.Wait()
		if kept := Held() - before; kept > ballastSize/2 {
			t.Errorf("%d bytes are still held", kept)
		}
	})
}
