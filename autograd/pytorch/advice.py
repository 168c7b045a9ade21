"""The nearest way to do what a PyTorch name or argument does, for those that courses use.

Each key is one or more names, in which * stands for any text. The first key that fits is used.
"""

import re
from collections.abc import Mapping


def advice_on(name: str, table: Mapping[str, str]) -> str | None:
    for key, advice in table.items():
        if re.fullmatch(key.replace("*", ".*").replace(" ", "|"), name):
            return advice
    return None


FOR_NAMES = {
    "Conv3d conv3d ConvTranspose3d conv_transpose3d LazyConv3d *Pool3d *pool3d": (
        "Apply the 2d form to each slice of the volume, and combine the slices"
    ),
    "Lazy*": "Use the layer without Lazy, and give it the size of its input",
    "EmbeddingBag embedding_bag": "Use nn.Embedding, and then .mean(dim=1)",
    "DistributedDataParallel distributed multiprocessing SyncBatchNorm share_memory*": (
        "Everything runs in one process, so use the model as it is"
    ),
    "jit fx export onnx": "Use cg.compile for speed, cg.draw to see the graph, and cg.save to save",
    "amp autocast GradScaler half float16 bfloat16 HalfTensor": (
        "The floats are float32 and float64, so use .float() and leave out mixed precision"
    ),
    "*complex* cfloat cdouble imag polar angle": (
        "Tensors are real, so keep the real and imaginary parts in two of them"
    ),
    "fft stft istft": "Use np.fft on .numpy(), or for a gradient multiply by the DFT matrix",
    "svd svdvals": "Use cg.linalg.svd, which gives U, S and Vh",
    "CosineSimilarity": "Use F.cosine_similarity",
    "PairwiseDistance": "Use F.pairwise_distance",
    "svd_lowrank eig* qr cholesky* matrix_rank slogdet pca_lowrank": (
        "Use np.linalg on .detach().numpy(). For a gradient, add the op with cg.autograd.Function"
    ),
    "*sparse* Sparse*": "Use a dense tensor",
    "func vmap": "Use cg.grad, cg.jacobian, cg.hessian and cg.jvp, and broadcast over a batch",
    "vjp": "Use cg.autograd.grad(y, x, grad_outputs=v)",
    "hvp vhp": "Use cg.jvp(cg.grad(f), (x,), (v,))",
    "register_post_accumulate_grad_hook": "Use register_hook, or read .grad after backward()",
    "*detect_anomaly": "Leave it out: backward() always warns of a nan or inf, and names the op",
    "profiler": "Use Python's cProfile",
    "tensorboard": "Collect the numbers in lists, and show them with cg.plot",
    "hub model_zoo": "Load the weights in PyTorch, and pass their arrays to load_state_dict",
    "checkpoint": "Call the function directly",
    "NAdam RAdam Adafactor ASGD Rprop Muon": (
        "Use optim.Adam, or subclass optim.Optimizer and write the rule in update()"
    ),
    "*LR": "Give its formula to LambdaLR",
    "*Loss *_loss": "Write its formula with tensor ops, and the gradient follows",
    "weight_norm spectral_norm parametriz* prune": (
        "Compute the weight in forward, and pass it to F.linear or F.conv2d"
    ),
    "stride storage* untyped_storage data_ptr as_strided* *_format channels_last* strided layout": (
        "The layout of memory plays no part in chalkgrad, so leave it out"
    ),
    "set_default_tensor_type": (
        "Leave it out: tensors are on the CPU, and floats default to float64"
    ),
    "current_device get_device_* set_device *memory_allocated *memory_reserved": (
        "There is no GPU, so put this under `if torch.cuda.is_available():`"
    ),
    "resize_ resize_as_": "Use x = x.reshape(…)",
}

FOR_ARGUMENTS = {
    "out": "Use the result, or write it with out.copy_(…)",
    "memory_format layout pin_memory": "The layout of memory plays no part, so leave it out",
    "capturable": "It only chooses among PyTorch's kernels, so leave it out",
    "size_average reduce": 'Use reduction="mean", "sum" or "none"',
    "alpha": "Multiply the second operand by it",
    "rounding_mode": "For the floor of a quotient, use a // b",
    "dtype": "Convert with .to(dtype)",
    "device": "Everything is on the CPU, so leave it out",
    "inplace": "Leave it out, and use the result",
    "input other tensor": "Pass it by position",
    "inputs": "Use cg.autograd.grad(y, inputs)",
    "is_grads_batched": "Use cg.jacobian",
    "differentiable": "Write the update with cg.autograd.grad(…, create_graph=True)",
    "maximize": "Negate the loss",
    "sparse": "Gradients are dense, so leave it out",
    "generator": "Call cg.manual_seed first",
    "pickle_module pickle_protocol mmap": "Files hold no pickle, so leave it out",
}
