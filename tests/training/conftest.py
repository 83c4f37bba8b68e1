import os

import pytest
import torch

os.environ.setdefault("GK_SPECIALISE", "always")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(params=["cpu", "cuda"])
def place(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    return request.param


@pytest.fixture
def backend():
    """Of torch.compile. The default traces both passes as Inductor does, and generates no code."""
    return os.environ.get("GK_TEST_TORCH_BACKEND", "aot_eager")
