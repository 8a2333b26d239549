// C += A * B in the affine dialect.
func.func @matmul(%A: memref<500x500xf32>, %B: memref<500x500xf32>, %C: memref<500x500xf32>) {
  affine.for %i = 0 to 500 {
    affine.for %j = 0 to 500 {
      affine.for %k = 0 to 500 {
        %a = affine.load %A[%i, %k] : memref<500x500xf32>
        %b = affine.load %B[%k, %j] : memref<500x500xf32>
        %c = affine.load %C[%i, %j] : memref<500x500xf32>
        %sum = math.fma %a, %b, %c : f32
        affine.store %sum, %C[%i, %j] : memref<500x500xf32>
      }
    }
  }
  return
}
