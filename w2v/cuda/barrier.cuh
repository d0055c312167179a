// A barrier across a cooperative launch, in two halves so that work can go between them.
#pragma once

class GridBarrier {
  unsigned* arrivals;  // zero at launch
  unsigned due = 0;
  bool pending = false;

 public:
  __device__ explicit GridBarrier(unsigned* arrivals) : arrivals(arrivals) {}

  // Whatever this block has written so far is seen by every block that returns from `wait`.
  __device__ void arrive() {
    wait();
    due += gridDim.x;
    pending = true;
    if (threadIdx.x == 0) {
      asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(arrivals) : "memory");
    }
  }

  // Also a barrier within the block, and no more than that if it has been called since `arrive`.
  __device__ void wait() {
    if (pending && threadIdx.x == 0) {
      unsigned seen;
      do {
        asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(arrivals) : "memory");
      } while (seen < due);
    }
    pending = false;
    __syncthreads();
  }
};
