"""Steps of a model, on the stand-in for PyTorch."""

import torch
import torch.autograd
import torch.optim


class Norm(torch.Module):
    def forward(self):
        torch.run("mul_Tensor", "times", 10)  # norm


class Net(torch.Module):
    def forward(self):
        torch.Linear()()  # linear
        Norm()()
        torch.run("mul_Tensor", "times", 30)  # gate
        torch.Dense()()
        torch.Overload()()


class ScaleBackward(torch.autograd.BackwardCFunction):
    pass


class Muon(torch.optim.Optimizer):
    def step(self):
        torch.run("mm", "orthogonalize", 5)


NODES = [
    ("MulBackward0 mul_Tensor", "times", 80),
    ("MmBackward0 mm", "gemm", 200),
    ("add__Tensor", "accumulate", 7),
    ScaleBackward(),
]


def closure():
    Net()()
    torch.run("add__Tensor", "loss", 1)
    torch.autograd.backward(NODES)  # backward


for _ in range(10):
    torch.optim.Optimizer().step(closure)  # step
    Muon().step()
    torch.cuda.wait()
