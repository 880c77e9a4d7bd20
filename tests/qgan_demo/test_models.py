import pytest
import torch

from qgan_demo.layers import QUATERNION, REAL, parameterised
from qgan_demo.models import Critic, Generator


@pytest.mark.parametrize("size", [32, 64])
@pytest.mark.parametrize("algebra", [REAL, QUATERNION, parameterised(3)], ids=str)
def test_every_weight_of_both_networks_gets_a_gradient(algebra, size):
    generator = Generator(size, 12, 12, algebra=algebra)
    critic = Critic((size, size), 12, algebra=algebra, batch_norm=True)
    images = generator(torch.randn(3, 12))
    assert images.shape == (3, 3, size, size)
    assert images.is_contiguous(memory_format=torch.channels_last)
    critic(images).square().sum().backward()
    assert all(p.grad.any() for p in [*generator.parameters(), *critic.parameters()])


def test_quaternion_networks_have_a_quarter_of_the_weights():
    real, quaternion = (
        sum(
            p.numel() for net in (Generator(algebra=a), Critic(algebra=a)) for p in net.parameters()
        )
        for a in (REAL, QUATERNION)
    )
    assert quaternion / real == pytest.approx(0.25, abs=0.005)


def test_batches_scored_in_one_pass_keep_their_own_statistics():
    critic = Critic(width=4, batch_norm=True)
    real, fake = torch.randn(5, 3, 32, 32), 3 + torch.randn(3, 3, 32, 32)
    torch.testing.assert_close(critic(real, fake), torch.cat([critic(real), critic(fake)]))


@pytest.mark.parametrize("shape", [(2, 2), (3, 50), (28, 28), (45, 37)])
def test_the_critic_sees_every_pixel_at_any_size(shape):
    images = torch.randn(1, 3, *shape, requires_grad=True)
    Critic(shape, 4)(images).sum().backward()
    assert images.grad.all()
