// relu(x * weights + bias) on tensors. MLIR bufferizes it and lowers it to loops.
#rows = affine_map<(i, j) -> (i, j)>
#columns = affine_map<(i, j) -> (j)>

func.func @dense_layer(%x: tensor<300x600xf32>, %weights: tensor<600x400xf32>,
                       %bias: tensor<400xf32>) -> tensor<300x400xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<300x400xf32>
  %cleared = linalg.fill ins(%zero : f32) outs(%empty : tensor<300x400xf32>) -> tensor<300x400xf32>
  %product = linalg.matmul ins(%x, %weights : tensor<300x600xf32>, tensor<600x400xf32>)
                           outs(%cleared : tensor<300x400xf32>) -> tensor<300x400xf32>
  %y = linalg.generic {indexing_maps = [#columns, #rows], iterator_types = ["parallel", "parallel"]}
      ins(%bias : tensor<400xf32>) outs(%product : tensor<300x400xf32>) {
  ^bb0(%b: f32, %p: f32):
    %biased = arith.addf %p, %b : f32
    %active = arith.maximumf %biased, %zero : f32
    linalg.yield %active : f32
  } -> tensor<300x400xf32>
  return %y : tensor<300x400xf32>
}
